{{ config(materialized='view') }}

with entries as not materialized (
    select * exclude (has_contrary_sign, is_opening) from {{ ref('entries') }}
    where not is_opening
),

from_file as not materialized (
    select entries.* replace (coalesce(entries.balance, running.balance) as balance)
    from entries
    left join {{ ref('running_balances') }} as running on entries.source_row = running.source_row
),

departed as (
    select account_id from {{ ref('reconciliation') }}
    where keeps_stored_rows
),

-- The extract replaces the days that it covers, which for a whole extract are all days.
from_history as not materialized (
    select kept.*
    from {{ stored('ledger', 'from_file') }} as kept
    cross join {{ ref('coverage') }} as coverage
    where
        kept.transaction_date <= coverage.ledger_last_date
        and (
            (coverage.is_period and kept.transaction_date not between coverage.first_date and coverage.last_date)
            or kept.account_id in (select departed.account_id from departed)
        )
)

select * from from_file -- noqa: AM04
union all by name
select * from from_history
