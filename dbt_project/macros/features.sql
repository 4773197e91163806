{# A value of the one row of `as_of`. #}
{% macro dated(column) -%}
    (select as_of.{{ column }} from {{ ref('as_of') }} as as_of)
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

{# The accounts to which one sender has paid large and steady amounts in three months since this date. #}
{% macro salaried_accounts(since) -%}
    select distinct account_id
    from {{ ref('transactions') }}
    where {{ may_be_salary() }} and transaction_date between {{ since }} and {{ dated('as_of_date') }}
    group by account_id, counterparty_bank, counterparty_account
    having
        count(distinct date_trunc('month', transaction_date)) >= 3
        and avg(amount) >= 10000
        and round(stddev_pop(amount) / avg(amount), 12) <= 0.25
{%- endmacro %}
