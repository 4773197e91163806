{{ config(meta={'dagster': {'ref': {'name': 'transactions'}}}) }}

with period as (
    select
        min(transaction_date) as first_date,
        max(transaction_date) as last_date
    from {{ ref('transactions') }}
)

select {{ problem(
    'trans', 'null', none, "'the partition NAME@' || run.cut_date",
    "'is outside the transactions, which run from ' || period.first_date || ' to ' || period.last_date",
    sentence('Choose a date in that range.')) }}
from period
cross join {{ source('run', 'options') }} as run
where run.cut_date not between period.first_date and period.last_date
