{{ heading | comment }}
-- It is one transaction and can be run again at any time: duckdb -bail DATABASE -f FILE
-- Parts 1 and 2 are bookkeeping. The warehouse's own objects start at "3. Tables and views".
-- DuckDB has no procedures, so the loads are in the run scripts.

BEGIN;

-- 1. What this script deploys

{{ plan }}
{{ planned }}

-- 2. It is compared with what exists, which is then refused or reshaped

CREATE SCHEMA IF NOT EXISTS {{ own_schema.quoted }};
{% for schema in schemas %}
CREATE SCHEMA IF NOT EXISTS {{ schema.quoted }};
{% endfor %}

{{ preamble }}
{% for part in reshapes %}

{{ part }}
{% endfor %}

SET search_path = getvariable('dwhc_search_path');
DROP SCHEMA dwhc_unchanged CASCADE;

-- 3. Tables and views
{% for part in definitions %}

{{ part }}
{% endfor %}

UPDATE {{ objects }} SET deployed_at = {{ now }} WHERE deployed_at IS NULL;
COMMIT;
{% if is_whole %}

-- A DuckDB script cannot drop what it cannot name. `dwhc deploy` runs these statements, if there are any.
SELECT CONCAT('DROP VIEW ', dwhc_quoted(r.schema_name), '.', dwhc_quoted(r.object_name), ';') AS views_to_drop
FROM {{ objects }} AS r
JOIN dwhc_catalog_tables AS c ON c.schema_name = r.schema_name AND c.object_name = r.object_name AND c.is_view = 1
WHERE r.kind = 'view' AND r.id NOT IN (SELECT id FROM dwhc_planned);
{% endif %}
