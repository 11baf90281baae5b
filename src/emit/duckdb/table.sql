{# A history's sequence keeps its surrogate key unique, and a constraint would only slow its loads. #}
{% set key = table.key if not table.sequence else none %}
{{ heading | comment }}
{% if table.sequence %}
CREATE SEQUENCE IF NOT EXISTS {{ table.sequence }};
{% endif %}
CREATE TABLE IF NOT EXISTS {{ table.name.qualified }} (
{% for column in table.columns %}
{% if column.description %}
    {{ column.description | comment | hang(4) }}
{% endif %}
    {{ column.text }}{{ "" if column.nullable else " NOT NULL" }}{{ "," if key or not loop.last else "" }}
{% endfor %}
{% if key %}
    PRIMARY KEY ({{ key.columns | hang(8) }})
{% endif %}
);
{% for index in table.indexes %}
CREATE {{ "UNIQUE " if index.unique else "" }}INDEX IF NOT EXISTS {{ index.name.quoted }} ON {{ table.name.qualified }} ({{ index.columns | hang(4) }});
{% endfor %}
