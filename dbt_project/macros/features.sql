{# A value of the one row of `as_of`. #}
{% macro dated(column) -%}
    (select as_of.{{ column }} from {{ ref('as_of') }} as as_of)
{%- endmacro %}

{# The rows of `monthly_activity`, once for each of `feature_dates` whose window they lie in. #}
{% macro months_in_window() -%}
    select activity.*, dates.years_ago
    from {{ ref('monthly_activity') }} as activity
    inner join {{ ref('feature_dates') }} as dates on activity.month between dates.window_start and dates.feature_date
{%- endmacro %}

{# Sorts one month's transactions by date and then by id. One number sorts much faster than a pair. #}
{% macro booking_order() -%}
    {%- if 'trans' in tables_with_text_ids() -%}
    (transaction_date, {{ id_order('transaction_id') }})
    {%- else -%}
    day(transaction_date)::hugeint * 100000000000000000000 + transaction_id
    {%- endif -%}
{%- endmacro %}

{% macro may_be_salary() -%}
    operation = 'incoming_transfer' and purpose = 'unspecified'
    and counterparty_bank is not null and counterparty_account is not null
{%- endmacro %}

{#
  The accounts to which one sender has paid large and steady amounts in three months of a period. `periods` is a query
  with the columns of `feature_dates`.
#}
{% macro salaried_accounts(periods) -%}
    select distinct account_id, periods.years_ago
    from {{ ref('transactions') }}
    inner join ({{ periods }}) as periods (years_ago, last_date, first_date)
        on transaction_date between periods.first_date and periods.last_date
    where {{ may_be_salary() }}
    group by account_id, periods.years_ago, counterparty_bank, counterparty_account
    having
        count(distinct date_trunc('month', transaction_date)) >= 3
        and avg(amount) >= 10000
        and round(stddev_pop(amount) / avg(amount), 12) <= 0.25
{%- endmacro %}
