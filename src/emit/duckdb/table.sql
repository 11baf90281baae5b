{{ heading | comment }}
CREATE TABLE IF NOT EXISTS {{ table.name.qualified }} (
{% for column in table.columns %}
{% if column.description %}
    {{ column.description | comment | hang(4) }}
{% endif %}
    {{ column.text }}{{ "" if column.nullable else " NOT NULL" }}{{ "," if table.key or not loop.last else "" }}
{% endfor %}
{% if table.key %}
    PRIMARY KEY ({{ table.key.columns | hang(8) }})
{% endif %}
);
{% for index in table.indexes %}
CREATE {{ "UNIQUE " if index.unique else "" }}INDEX IF NOT EXISTS {{ index.name.quoted }} ON {{ table.name.qualified }} ({{ index.columns | hang(4) }});
{% endfor %}
