with coverage as (
    select
        *,
        least(first_date, as_of_date) as first_change
    from {{ ref('coverage') }}
),

-- A reversal changes the balances back to its entry, both when it arrives and when a correction takes it away.
reversals as (
    select
        reversal_date,
        cancelled_date
    from {{ ref('reversals') }}
    union all
    select
        reversal_date,
        cancelled_date
    from {{ stored('reversals', ref('reversals')) }}
),

reach as (
    select min(reversals.cancelled_date) as first_date
    from reversals
    inner join coverage on reversals.reversal_date >= coverage.first_change
),

-- The stored sums leave out an account that an earlier extract did not list.
returned as (
    select count(*) as accounts
    from {{ ref('reconciliation') }} as ledgers
    inner join {{ ref('account_roll') }} as roll on ledgers.account_id = roll.account_id
    where ledgers.last_stored_date is not null and not roll.is_known
)

select
    if(
        home.has_sums and coverage.is_period and returned.accounts = 0
        and coverage.history_from is not distinct from home.history_from,
        date_trunc('month', least(coverage.first_change, reach.first_date))::date,
        date '0001-01-01'
    ) as month
from coverage
cross join reach
cross join returned
cross join {{ source('history', 'summary') }} as home
