{#
  What our tests return for each failing row. The pipeline's messages are made from these six columns. With a `column`,
  the value is a cell that has failed, and is masked unless it was read as a date.
#}
{% macro problem(table, row, column, value, what, remedy) -%}
    '{{ table }}' as table_name,
    {{ row }}::bigint as source_row,
    {{ "'" ~ column ~ "'" if column else 'null::varchar' }} as column_name,
    {% if column -%}
    if(typeof({{ value }}) = 'DATE', ({{ value }})::varchar, {{ masked('(' ~ value ~ ')::varchar') }})
    {%- else -%}
    ({{ value }})::varchar
    {%- endif %} as value,
    {{ what }} as problem,
    {{ remedy }} as remedy
{%- endmacro %}


{# The rows of a silver model that come from the extract's file, and not from the home's history. #}
{% macro rows_of_file(model, table) -%}
    {{ ref('entries') if table == 'trans' else '(from ' ~ model ~ ' where source_row is not null)' }}
{%- endmacro %}

{% macro sentence(text) -%}
    '{{ text | replace("'", "''") }}'
{%- endmacro %}


{% macro option(name) -%}
    (select {{ name }} from {{ source('run', 'options') }})
{%- endmacro %}


{#
  A value that is not what its column claims may be anything: a birth number, an account or a name under the wrong
  header. So with more than four letters and digits it is shown only by its shape, as in `Xxxx ####`.
#}
{% macro masked(text) -%}
    case
        when length(regexp_replace({{ text }}, '[^\pL\pN]', '', 'g')) <= 4 or {{ is_error(text) }} then {{ text }}
        else regexp_replace(regexp_replace(regexp_replace({{ text }}, '[^\PL\p{Lu}]', 'x', 'g'), '\p{Lu}', 'X', 'g'), '\pN', '#', 'g')
    end
{%- endmacro %}
