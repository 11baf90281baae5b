{# No NOT NULL, since Trino could not take it off a column that is later removed. #}
{{ heading | comment }}
CREATE TABLE IF NOT EXISTS {{ table.name.qualified }} (
{% for column in table.columns %}
{% if column.description %}
    {{ column.description | comment | hang(4) }}
{% endif %}
    {{ column.name.quoted }} {{ column.type }}{{ "" if loop.last else "," }}
{% endfor %}
);
