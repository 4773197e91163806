{# Schemas are called bronze, silver, gold and audit, without dbt's usual prefix. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ custom_schema_name or target.schema }}
{%- endmacro %}


{% macro bronze(table) -%}
select
    list_extract(
        (select list(file_name order by part) from {{ source('run', 'parts') }} where table_name = '{{ table }}'),
        source_row // {{ var('rows_per_part') }} + 1
    ) as source_file,
    *
from {{ source('extract', table) }}
{%- endmacro %}


{# Every distinct text in the columns of one kind. There are few, so each is interpreted once and not once per row. #}
{% macro distinct_texts(kind) -%}
    select null::varchar as table_name, null::varchar as column_name, null::varchar as field,
        null::varchar as written, 0 as row_count
    where false
    {%- for table in var('tables') %}
    {%- for name, column in var('tables')[table].columns.items() if column.kind == kind %}
    union all
    select '{{ table }}', '{{ name }}', '{{ column.field }}', {{ lookup_key('"' ~ name ~ '"', kind) }} as written, count(*)
    from {{ ref(table) }}
    group by written
    {%- endfor %}
    {%- endfor %}
{%- endmacro %}


{% macro lookup_key(text, kind) -%}
    {{ date_key(text) if kind == 'date' else text }}
{%- endmacro %}


{#
  A bronze table with each column converted to its kind. A value that cannot be read becomes NULL, and its column is
  listed in `unreadable_columns`, so that one pass finds every problem and no cast stops the build.
#}
{% macro typed(table, only=none) -%}
    {%- set columns = {} -%}
    {%- for name, column in var('tables')[table].columns.items() if not only or name in only -%}
        {%- do columns.update({name: column}) -%}
    {%- endfor -%}
    {%- set readings = {'date': ref('date_readings'), 'code': ref('code_readings')} -%}
    {%- set marks = ref('decimal_marks') -%}
    {%- set as_text = tables_with_text_ids() -%}
    with converted as (
        select
            file.source_row
            {%- for name, column in columns.items() %}
            {%- set text = 'file."' ~ name ~ '"' %},
            {%- set mark %}(select mark from {{ marks }} where table_name = '{{ table }}' and column_name = '{{ name }}'){% endset %}
            {% if column.kind in readings %}"{{ name }}_readings".reading
            {%- elif column.kind == 'id' and column.of in as_text %}{{ to_text_id(text) }}
            {%- elif column.kind in ('id', 'integer') %}{{ to_integer(text, mark) }}
            {%- elif column.kind == 'number' %}{{ to_number(text, mark) }}
            {%- elif column.kind == 'birth_number' %}{{ to_birth(text) }}
            {%- elif column.kind == 'account_number' %}{{ to_account_number(text) }}
            {%- else %}{{ to_name(text) }}
            {%- endif %} as "{{ name }}",
            {% if not (column.nullable or column.optional) %}true
            {%- elif column.kind in readings %}"{{ name }}_readings".is_given
            {%- else %}{{ to_text(text) }} is not null
            {%- endif %} as "{{ name }}_is_due"
            {%- endfor %}
        from {{ ref(table) }} as file
        {%- for name, column in columns.items() if column.kind in readings %}
        left join (
            from {{ readings[column.kind] }} where table_name = '{{ table }}' and column_name = '{{ name }}'
        ) as "{{ name }}_readings"
            on {{ lookup_key('file."' ~ name ~ '"', column.kind) }} = "{{ name }}_readings".written
        {%- endfor %}
    )

    select
        source_row,
        {%- for name in columns %}
        "{{ name }}",
        {%- endfor %}
        case when false {%- for name in columns %} or ("{{ name }}" is null and "{{ name }}_is_due"){% endfor %}
            then concat_ws(',', null {%- for name in columns %}, if("{{ name }}" is null and "{{ name }}_is_due", '{{ name }}', null){% endfor %})
        end as unreadable_columns
    from converted
{%- endmacro %}


{# One scan per table. #}
{% macro votes_by_column() -%}
    {%- for table in var('tables') %}
    select '{{ table }}' as table_name, unnest(votes, recursive := true)
    from (
        select [
            {%- for name, column in var('tables')[table].columns.items() if column.kind in ('id', 'integer', 'number') %}
            {%- set text = '"' ~ name ~ '"' %}
            {
                'column_name': '{{ name }}',
                'for_a_point': sum({{ decimal_mark_vote(text, column.kind != 'number') }}),
                'id_of': '{{ column.of }}',
                'is_text': {{ 'bool_or(' ~ is_text_id(text) ~ ')' if column.kind == 'id' else 'false' }}
            },
            {%- endfor %}
        ] as votes
        from {{ ref(table) }}
    )
    {{ 'union all' if not loop.last }}
    {%- endfor %}
{%- endmacro %}


{# A column's type cannot be chosen in SQL, so the models ask for it while they are rendered. #}
{% macro tables_with_text_ids() -%}
    {%- set found = ref('text_ids') -%}
    {{ return(run_query('from ' ~ found).columns[0].values() if execute and load_relation(found) else []) }}
{%- endmacro %}

{# A hook and not a profile setting, because a changed profile makes dbt parse the project again. #}
{% macro limit_memory() -%}
    {%- if execute -%}
    set memory_limit = '{{ run_query('select memory_bytes from raw.options')[0][0] | int }}B'
    {%- endif -%}
{%- endmacro %}
