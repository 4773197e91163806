{% test has_unique_key(model, column_name, table, header) %}
{%- set rows = '(from ' ~ rows_of_file(model, table) ~ (' where not is_opening)' if table == 'trans' else ')') %}
with repeated as (
    -- Neighbours in sorted order: on 100 million keys this takes far less memory than grouping them.
    select {{ column_name }} as repeated_key
    from {{ rows }}
    qualify lag({{ column_name }}) over (order by {{ column_name }}) = {{ column_name }}
)

select {{ problem(
    table, 'source_row', header, column_name,
    sentence('is the key of more than one row'),
    sentence('Remove the repeated rows, or give each its own key.')) }}
from {{ rows }}
where {{ column_name }} in (select repeated_key from repeated)
{% endtest %}


{# With `optional`, a bank that has declared the parent table absent passes. `among` is a condition on `parent`. #}
{% test refers_to(model, column_name, table, parent, parent_table, optional=false, among='true') %}
with parent_file as (
    select * from {{ source('run', 'files') }} where table_name = '{{ parent_table }}'
)

select {{ problem(
    table, 'child.source_row', column_name | replace('disposition', 'disp'), 'child.' ~ column_name,
    "'is not in ' || coalesce(parent_file.file_name, 'the absent table " ~ parent_table ~ "')",
    sentence('Export all tables from the same snapshot, and check that none is cut off.')) }}
from {{ rows_of_file(model, table) }} as child
anti join {{ parent }} as parent on child.{{ column_name }} = parent.{{ column_name }} and ({{ among }})
cross join parent_file
where child.{{ column_name }} is not null {{ 'and parent_file.file_name is not null' if optional }}
{% endtest %}

{% test has_grain(model, columns) %}
select {{ problem(
    model.name, 'null', none, "concat_ws(' and ', " ~ columns | join(', ') ~ ")",
    sentence('have more than one row'),
    sentence('The model must have one row per ' ~ columns | join(' and ') ~ '.')) }}
from {{ model }}
group by {{ columns | join(', ') }}
having count(*) > 1
{% endtest %}
