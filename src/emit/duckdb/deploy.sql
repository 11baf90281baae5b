{{ heading | comment }}
-- It is one transaction and can be run again at any time: duckdb -bail DATABASE -f FILE
-- DuckDB has no procedures, so the loads are in the run scripts.

BEGIN;

CREATE SCHEMA IF NOT EXISTS {{ own_schema.quoted }};
{% for table in own_tables %}

{{ table }}
{% endfor %}

{{ checks }}
{% for table in work_tables %}
DROP TABLE {{ table }};
{% endfor %}
{% if schemas %}

{% for schema in schemas %}
CREATE SCHEMA IF NOT EXISTS {{ schema.quoted }};
{% endfor %}
{% endif %}
{% for part in parts %}

{{ part }}
{% endfor %}

COMMIT;
