{{ config(materialized='view') }}

with kept as not materialized (
    select stored.* replace (stored.kinds::hugeint as kinds)
    from {{ stored('months', ref('summed_months')) }} as stored
    where
        stored.month < (select first_open.month from {{ ref('first_open_month') }} as first_open)
        and {{ is_in_the_bank('stored.account_id') }}
)

select * from {{ ref('summed_months') }} -- noqa: AM04
union all by name
select * from kept
