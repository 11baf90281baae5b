{% set clustered = table.indexes | selectattr("orders_rows") | list %}
{{ heading | comment }}
IF OBJECT_ID({{ table.name.qualified | literal }}, N'U') IS NULL
BEGIN
    CREATE TABLE {{ table.name.qualified }} (
{% for column in table.columns %}
{% if column.description %}
        {{ column.description | comment | hang(8) }}
{% endif %}
        {{ column.text }} {{ "NULL" if column.nullable else "NOT NULL" }}{{ "," if table.key or not loop.last else "" }}
{% endfor %}
{% if table.key %}
        CONSTRAINT {{ table.key.name.quoted }} PRIMARY KEY {{ "NONCLUSTERED" if clustered else "CLUSTERED" }} ({{ table.key.columns | hang(12) }})
{% endif %}
    );
{% for index in clustered %}
    CREATE CLUSTERED INDEX {{ index.name.quoted }} ON {{ table.name.qualified }} ({{ index.columns }});
{% endfor %}
END;
GO
{% for index in table.indexes if not index.orders_rows %}
IF NOT EXISTS (SELECT 1 FROM sys.indexes WHERE object_id = OBJECT_ID({{ table.name.qualified | literal }}) AND name = {{ index.name.stored | literal }})
    CREATE {{ "UNIQUE " if index.unique else "" }}INDEX {{ index.name.quoted }} ON {{ table.name.qualified }} ({{ index.columns | hang(8) }}){{ " WHERE " ~ index.only if index.only else "" }};
GO
{% endfor %}
