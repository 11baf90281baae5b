{% set rows = table.partition or table %}
{{ heading | comment }}
CREATE TABLE IF NOT EXISTS {{ table.name.qualified }} (
{% for column in table.columns %}
{% if column.description %}
    {{ column.description | comment | hang(4) }}
{% endif %}
    {{ column.text }}{{ "" if column.nullable else " NOT NULL" }}{{ "," if table.key or not loop.last else "" }}
{% endfor %}
{% if table.key %}
    CONSTRAINT {{ table.key.name.quoted }} PRIMARY KEY ({{ table.key.columns | hang(8) }})
{% endif %}
{% if not table.partition %}
);
{% else %}
) PARTITION BY RANGE ({{ table.key.parts[0] if table.key else "(" ~ table.first_column ~ " IS NULL)" }});
-- Its only partition, which each load replaces.
{% set block %}
BEGIN
    IF to_regclass({{ rows.name.qualified | literal }}) IS NULL THEN
        CREATE TABLE {{ rows.name.qualified }} (LIKE {{ table.name.qualified }});
{% if table.key %}
        ALTER TABLE {{ rows.name.qualified }} ADD CONSTRAINT {{ rows.key.name.quoted }} PRIMARY KEY ({{ rows.key.columns | hang(12) }});
{% endif %}
        ALTER TABLE {{ table.name.qualified }} ATTACH PARTITION {{ rows.name.qualified }} DEFAULT;
    END IF;
END;
{% endset %}
DO {{ block | dollar_quoted }};
{% endif %}
{% for index in table.indexes %}
CREATE {{ "UNIQUE " if index.unique else "" }}INDEX IF NOT EXISTS {{ index.name.quoted }} ON {{ rows.name.qualified }} ({{ index.columns | hang(4) }}){{ " WHERE " ~ index.only if index.only else "" }};
{% endfor %}
