{{ heading | comment }}
-- It can be run again at any time: sqlcmd -b -f 65001 -d DATABASE -i FILE

-- Filtered indexes need these options, and procedures keep the ones they were created with.
SET ANSI_NULLS, ANSI_PADDING, ANSI_WARNINGS, ARITHABORT, CONCAT_NULL_YIELDS_NULL, QUOTED_IDENTIFIER ON;
SET NUMERIC_ROUNDABORT OFF;
SET NOCOUNT, XACT_ABORT ON;
GO

IF SCHEMA_ID({{ own_schema.stored | literal }}) IS NULL EXEC ({{ ("CREATE SCHEMA " ~ own_schema.quoted) | literal }});
GO
{% for table in own_tables %}

{{ table }}
{% endfor %}

DECLARE @message nvarchar(2048);
{% for table in work_tables %}
DROP TABLE IF EXISTS {{ table }};
{% endfor %}

{{ checks }}
{% for table in work_tables %}
DROP TABLE {{ table }};
{% endfor %}
GO
{% if schemas %}

{% for schema in schemas %}
IF SCHEMA_ID({{ schema.stored | literal }}) IS NULL EXEC ({{ ("CREATE SCHEMA " ~ schema.quoted) | literal }});
{% endfor %}
GO
{% endif %}
{% if swaps %}

{% include "helpers" %}

{% endif %}
{% for part in parts %}

{{ part }}
{% endfor %}
