{{ heading | comment }}
-- It is one transaction and can be run again at any time: psql -v ON_ERROR_STOP=1 -d DATABASE -f FILE

SET client_encoding = 'UTF8';
BEGIN;
SET LOCAL client_min_messages = warning;

CREATE SCHEMA IF NOT EXISTS {{ own_schema.quoted }};
{% for table in own_tables %}

{{ table }}
{% endfor %}

{% set block %}
BEGIN
    {{ checks | hang(4) }}
END;
{% endset %}
DO {{ block | dollar_quoted }};
{% if schemas %}

{% for schema in schemas %}
CREATE SCHEMA IF NOT EXISTS {{ schema.quoted }};
{% endfor %}
{% endif %}
{% if swaps %}

{% include "helpers" %}

{% endif %}
{% for part in parts %}

{{ part }}
{% endfor %}

COMMIT;
