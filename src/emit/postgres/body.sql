{% if variables %}
DECLARE
{% for variable in variables %}
    {{ variable.name | variable }} {{ variable.type }};
{% endfor %}
BEGIN
    {{ steps | hang(4) }}
END;
{% else %}
{{ steps }}
{% endif %}
