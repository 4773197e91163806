with coverage as (
    select * from {{ ref('coverage') }}
),

totals as (
    select * from {{ ref('entry_totals') }}
),

no_openings as (
    select
        account_id,
        opening_row as opening_balance
    from totals
),

stored_totals as (
    select
        kept.account_id,
        count(*) filter (where kept.transaction_date < coverage.first_date) as n_before,
        sum(kept.amount) filter (where kept.transaction_date < coverage.first_date) as turnover_before,
        sum({{ signed_amount('kept') }}) filter (where kept.transaction_date < coverage.first_date) as total_before,
        sum({{ signed_amount('kept') }}) filter (
            where kept.transaction_date between coverage.first_date and coverage.last_date
        ) as total_replaced,
        max(kept.transaction_date) as last_stored_date,
        min({{ rounding_step('kept.amount') }}) as rounding_step
    from {{ stored('ledger', ref('entries')) }} as kept
    inner join coverage on coverage.is_period
    group by kept.account_id
),

balances as (
    select
        roll.account_id,
        totals.source_row,
        totals.is_readable,
        totals.total,
        totals.openings,
        totals.closings,
        totals.own_gap,
        totals.opening_row,
        coalesce(totals.n, 0) + coalesce(stored_totals.n_before, 0) as n,
        coalesce(totals.turnover, 0) + coalesce(stored_totals.turnover_before, 0) as turnover,
        least(totals.rounding_step, stored_totals.rounding_step) as rounding_step,
        roll.has_left and coalesce(totals.n, 0) = 0 as keeps_stored_rows,
        if(keeps_stored_rows, null, stored_totals.total_replaced) as total_replaced,
        stored_totals.last_stored_date,
        -- Before the first entry of the whole ledger. NULL is zero for now: a silent account may yet show its balance.
        case
            when stored_totals.n_before > 0 or roll.has_left then known.opening_balance
            when coverage.first_date > coverage.ledger_first_date and known.opening_balance is not null
                then known.opening_balance
            when totals.opening_row is not null then totals.opening_row
            when not coverage.is_ledger_whole and roll.opened_date < coverage.ledger_first_date
                then coalesce(totals.own_opening, if(coverage.is_period, known.opening_balance, null))
        end as balance_carried_in,
        coalesce(balance_carried_in, 0) + coalesce(stored_totals.total_before, 0) as balance_before
    from {{ ref('account_roll') }} as roll
    cross join coverage
    left join totals on roll.account_id = totals.account_id
    left join stored_totals on roll.account_id = stored_totals.account_id
    left join {{ stored('opening_balances', 'no_openings') }} as known on roll.account_id = known.account_id
),

-- Clean books drift by a few units, which is under a thousandth of a typical amount in any currency. Amounts that were
-- rounded for export drift by up to a fifth of the rounding step each.
slack as (
    select
        median(turnover / nullif(n, 0)) / 1000 as per_account,
        min(rounding_step) / 4 as per_entry
    from balances
),

with_slack as (
    select
        balances.*,
        slack.per_account + slack.per_entry * balances.n as tolerance
    from balances
    cross join slack
),

-- Without a balance column, an opening row is the only balance that can be compared.
gaps as (
    select
        *,
        list_min(list_transform(coalesce(openings, [opening_row]), lambda b: abs(b - balance_before))) as opening_gap,
        coalesce(list_min(list_transform(closings, lambda b: abs(b - total - balance_before))), opening_gap) as gap
    from with_slack
)

select
    account_id,
    source_row,
    n > 0 or opening_row is not null as is_in_ledger,
    keeps_stored_rows,
    last_stored_date,
    balance_carried_in::decimal(18, 4) as opening_balance,
    coalesce(opening_row, balance_before)::decimal(18, 4) as first_balance,
    -- An unreadable value has its own test, and would only be reported twice.
    if(is_readable is false, null, gap) as gap,
    if(is_readable is false, null, gap > tolerance) as is_off,
    (is_off and opening_gap > tolerance and coalesce(own_gap, 0) <= tolerance) is true as is_off_from_the_start,
    abs(coalesce(total, 0) - coalesce(total_replaced, 0)) as change_of_total,
    last_stored_date > {{ covered('last_date') }} and change_of_total > tolerance as breaks_later_balances
from gaps
