{{ heading | comment }}
CREATE OR ALTER PROCEDURE {{ procedure }}
    @load_time {{ load_time.type }} = NULL
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    SET @load_time = COALESCE(@load_time, {{ now }});
{% for variable in variables %}
    DECLARE @{{ variable.name }} {{ variable.type }} = {{ variable.value }};
{% endfor %}
    DECLARE @message nvarchar(2048);

    BEGIN TRY
        BEGIN TRANSACTION;

        {{ before | hang(8) }}

{{ body }}

        {{ after | hang(8) }}

        COMMIT TRANSACTION;
    END TRY
    BEGIN CATCH
        IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION;
        {{ on_failure | hang(8) }}
        THROW;
    END CATCH;
END;
GO
