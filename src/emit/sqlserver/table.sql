{{ heading | comment }}
IF OBJECT_ID({{ table.name.qualified | literal }}, N'U') IS NULL
BEGIN
{% if table.indexes %}
    BEGIN TRANSACTION;
{% endif %}
    CREATE TABLE {{ table.name.qualified }} (
{% for column in table.columns %}
{% if column.description %}
        {{ column.description | comment | hang(8) }}
{% endif %}
        {{ column.text }} {{ "NULL" if column.nullable else "NOT NULL" }}{{ "," if table.key or not loop.last else "" }}
{% endfor %}
{% if table.key %}
        {{ table.key.definition }}
{% endif %}
    );
{% for index in table.indexes %}
    {{ index.definition }};
{% endfor %}
{% if table.indexes %}
    COMMIT TRANSACTION;
{% endif %}
END;
GO
