{{ config(meta={'dagster': {'ref': {'name': 'transactions'}}}) }}
-- depends_on: {{ ref('transactions') }}

-- The balances show that transactions are missing. This says which, when a whole part of the table is.
with months as (
    select
        date_trunc('month', transaction_date)::date as month_start,
        count(*) as n
    from {{ ref('entries') }}
    where transaction_date is not null and not is_opening
    group by all
),

neighbours as (
    select
        (month_start + interval 1 month)::date as gap_start,
        lead(month_start) over (order by month_start) - 1 as gap_end,
        least(n, lead(n) over (order by month_start)) as n
    from months
)

select {{ problem(
    'trans', 'null', none, "'the time from ' || gap_start || ' to ' || gap_end",
    sentence('has no transaction at all'),
    sentence('A part of the table seems to be missing. Add it, or export the table again.')) }}
from neighbours
-- In a very small bank, a month may really be empty.
where gap_start < gap_end and n >= 100
