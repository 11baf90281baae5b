{% set block %}
BEGIN
    load_time := COALESCE(load_time, {{ now }});
{% for call in calls %}
    CALL {{ call }}(load_time => load_time{% for parameter in parameters %}, "{{ parameter.name | lower }}" => "{{ parameter.name | lower }}"{% endfor %});
{% endfor %}
END;
{% endset %}
{{ heading | comment }}
CREATE OR REPLACE PROCEDURE {{ procedure }}(load_time timestamp DEFAULT NULL{% for parameter in parameters %}, "{{ parameter.name | lower }}" {{ parameter.type }} DEFAULT {{ parameter.default }}{% endfor %})
LANGUAGE plpgsql AS {{ block | dollar_quoted }};
REVOKE ALL ON PROCEDURE {{ procedure }} FROM PUBLIC;
