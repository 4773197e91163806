{{ config(meta={'dagster': {'ref': {'name': 'transactions'}}}) }}
-- depends_on: {{ ref('transactions') }}

-- A few mistyped dates would become the as-of date, and make every account look idle for years.
with days as (
    select
        transaction_date,
        transaction_date - lag(transaction_date) over (order by transaction_date) as days_since_previous,
        sum(count(*)) over (order by transaction_date desc) / sum(count(*)) over () as share_from_here_on
    from {{ ref('entries') }}
    where transaction_date is not null
    group by transaction_date
)

select {{ problem(
    'trans', 'source_row', 'date', 'transaction_date',
    sentence('lies far beyond all other transactions, and would move the as-of date'),
    sentence('Correct the date.')) }}
from {{ ref('entries') }}
where transaction_date >= (
    select min(days.transaction_date) from days
    where days.days_since_previous > 180 and days.share_from_here_on < 0.05
)
