{% set block %}
BEGIN
    load_time := COALESCE(load_time, {{ now }});
{% for call in calls %}
    CALL {{ call }}(load_time => load_time);
{% endfor %}
END;
{% endset %}
{{ heading | comment }}
CREATE OR REPLACE PROCEDURE {{ procedure }}(load_time timestamp DEFAULT NULL)
LANGUAGE plpgsql AS {{ block | dollar_quoted }};
REVOKE ALL ON PROCEDURE {{ procedure }} FROM PUBLIC;
