{# What our tests return for each failing row. The pipeline's messages are made from these six columns. #}
{% macro problem(table, row, column, value, what, remedy) -%}
    '{{ table }}' as table_name,
    {{ row }}::bigint as source_row,
    {{ "'" ~ column ~ "'" if column else 'null::varchar' }} as column_name,
    ({{ value }})::varchar as value,
    {{ what }} as problem,
    {{ remedy }} as remedy
{%- endmacro %}


{% macro sentence(text) -%}
    '{{ text | replace("'", "''") }}'
{%- endmacro %}


{% macro option(name) -%}
    (select {{ name }} from {{ source('run', 'options') }})
{%- endmacro %}


{# A long number where none belongs may be a birth number or an account number under the wrong header. #}
{% macro hide_long_numbers(text) -%}
    regexp_replace({{ text }}, '\d{6,}', '(hidden)', 'g')
{%- endmacro %}
