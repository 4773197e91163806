{# A table of the home's history. In a home without one, `stand_in` gives its columns and no rows. #}
{% macro stored(table, stand_in) -%}
    {%- set relation = source('history', table) -%}
    {{ relation if execute and load_relation(relation) else '(select * from ' ~ stand_in ~ ' limit 0)' }}
{%- endmacro %}

{#
  The rows of the CTE `from_file`, and the stored rows of closed accounts that have left the extracts. A corrected past
  month describes an earlier day than the home does, so it gets the stored rows alone.

  `link` is the column that ties a row to an account, and `through` the stored table that has both.
#}
{% macro with_stored_rows(table, key, link='account_id', through='accounts') -%}
    {%- set is_correction = covered('is_correction') -%}
    {%- set roll = ref('account_roll') -%}
    {%- set relation = source('history', table) -%}
    select * from from_file where not {{ is_correction }}
    {%- if execute and load_relation(relation) %}
    union all by name
    select kept.*
    from {{ relation }} as kept
    where {{ is_correction }} or (
        kept.{{ link }} in (
            select linked.{{ link }} from {{ relation.replace_path(identifier=through) }} as linked
            where linked.account_id in (select roll.account_id from {{ roll }} as roll where roll.has_left)
        )
        and not exists (select 1 from from_file where from_file.{{ key }} = kept.{{ key }})
    )
    {%- endif %}
{%- endmacro %}

{#
  Whether an account is one of the release's. With a bare IN, DuckDB may underrate the stored rows, and then holds all of
  them in memory to look the accounts up among them.
#}
{% macro is_in_the_bank(account_id) -%}
    coalesce({{ account_id }} in (
        select roll.account_id from {{ ref('account_roll') }} as roll
        where if({{ covered('is_correction') }}, roll.is_known, roll.is_listed or roll.has_left)
    ), false)
{%- endmacro %}

{% macro covered(column) -%}
    (select coverage.{{ column }} from {{ ref('coverage') }} as coverage)
{%- endmacro %}

{# What an entry does to the balance. #}
{% macro signed_amount(table='') -%}
    {%- set of = table ~ '.' if table else '' -%}
    if({{ of }}direction = 'inflow', {{ of }}amount, -{{ of }}amount)
{%- endmacro %}

{# The step that an amount may have been rounded to for export. #}
{% macro rounding_step(amount) -%}
    case when {{ amount }} % 1 != 0 then 0 when {{ amount }} % 10 != 0 then 1 when {{ amount }} % 100 != 0 then 10 else 100 end
{%- endmacro %}

{# Sorts transactions by id. Shorter texts come first, so that T9 is before T10. #}
{% macro id_order(id) -%}
    {{ '(length(' ~ id ~ '), ' ~ id ~ ')' if 'trans' in tables_with_text_ids() else id }}
{%- endmacro %}
