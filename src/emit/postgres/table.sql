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
CREATE TABLE IF NOT EXISTS {{ rows.name.qualified }} PARTITION OF {{ table.name.qualified }}
{% if table.key %}
    (CONSTRAINT {{ rows.key.name.quoted }} PRIMARY KEY ({{ rows.key.columns | hang(8) }}))
{% endif %}
    DEFAULT;
{% endif %}
{% for index in table.indexes %}
CREATE {{ "UNIQUE " if index.unique else "" }}INDEX IF NOT EXISTS {{ index.name.quoted }} ON {{ rows.name.qualified }} ({{ index.columns | hang(4) }}){{ " WHERE " ~ index.only if index.only else "" }};
{% endfor %}
