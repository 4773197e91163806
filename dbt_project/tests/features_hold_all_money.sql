{{ config(meta={'dagster': {'ref': {'name': 'customer_behavior_features'}}}) }}

with silver as (
    select
        count(*) as transactions,
        sum(if(direction = 'inflow', amount, 0))::double as inflow,
        sum(if(direction = 'outflow', amount, 0))::double as outflow
    from {{ ref('transactions') }}
    where transaction_date between {{ dated('window_start') }} and {{ dated('as_of_date') }}
),

gold as (
    select
        sum(transaction_count) as transactions,
        fsum(total_inflow) as inflow,
        fsum(total_outflow) as outflow
    from {{ ref('customer_behavior_features') }}
),

totals as (
    select
        unnest(['transaction count', 'total inflow', 'total outflow']) as measure,
        unnest([silver.transactions, silver.inflow, silver.outflow]) as expected,
        unnest([gold.transactions, gold.inflow, gold.outflow]) as actual
    from silver
    cross join gold
)

select {{ problem(
    'customer_behavior_features', 'null', none, 'actual',
    "'is the ' || measure || ' in gold, but silver has ' || expected",
    sentence('The feature model must count every transaction once.')) }}
from totals
-- Gold holds doubles, each right to about 16 digits.
where not coalesce(abs(actual - expected) <= 0.001 + 1e-14 * expected, false)
