with coverage as (
    select * from {{ ref('coverage') }}
),

days as materialized (
    select
        transaction_date,
        count(*) filter (where is_stored) as stored_rows,
        count(*) filter (where not is_stored) as new_rows
    from (
        select
            transaction_date,
            true as is_stored
        from {{ stored('ledger', ref('entries')) }}
        where transaction_date >= {{ covered('first_date') }} - 400 and {{ covered('is_period') }}
        union all
        select
            transaction_date,
            false as is_stored
        from {{ ref('entries') }}
        where not is_opening and {{ covered('is_period') }}
    )
    group by transaction_date
),

-- Weekends and holidays have no transactions either, so only a longer pause than any other is a sign of a gap.
pauses as (
    select
        transaction_date,
        transaction_date - lag(transaction_date) over (order by transaction_date) - 1 as quiet_days
    from days
),

overlap as (
    select
        sum(days.stored_rows) as stored_rows,
        sum(days.new_rows) as new_rows
    from days
    inner join coverage on days.transaction_date between coverage.first_date and coverage.last_date
    cross join {{ source('history', 'summary') }} as home
    where days.transaction_date <= home.last_date
),

balances as (
    select
        count(*) filter (where is_in_ledger) as accounts,
        count(is_off) as checked,
        count(*) filter (where is_off) as off,
        count(*) filter (where is_off_from_the_start) as off_from_the_start
    from {{ ref('reconciliation') }}
),

-- Opening rows without a code look like this: on the first day, nearly every older account is paid its whole balance.
paid_their_balance as (
    select distinct entries.account_id
    from {{ ref('entries') }} as entries
    inner join {{ ref('reconciliation') }} as accounts on entries.account_id = accounts.account_id
    inner join coverage on coverage.is_partial and entries.transaction_date = coverage.first_date
    where
        not entries.is_opening and entries.direction = 'inflow' and entries.purpose in ('unspecified', 'other')
        and abs(entries.amount - if(coverage.is_period, accounts.first_balance, entries.balance)) <= 1
),

openings as (
    select
        count(totals.opening_row) as coded,
        count(*) as older,
        count(paid_their_balance.account_id) as funded_on_first_day
    from {{ ref('entry_totals') }} as totals
    inner join {{ ref('account_roll') }} as roll on totals.account_id = roll.account_id
    inner join coverage on coverage.is_partial and roll.opened_date < coverage.first_date
    left join paid_their_balance on totals.account_id = paid_their_balance.account_id
)

select
    balances.off > run.incomplete_share * balances.accounts as is_mostly_off,
    overlap.stored_rows as overlap_stored_rows,
    overlap.new_rows as overlap_new_rows,
    balances.off_from_the_start,
    coverage.first_date - home.last_date - 1 as missing_days,
    case
        when coverage.history_from > coverage.as_of_date then 'starts_too_late'
        when not coverage.is_partial then null
        when not coverage.is_ledger_whole and coverage.history_from is null
            then if(home.has_release and home.first_date is null, 'no_history', 'no_beginning')
        when not coverage.is_ledger_whole and coverage.ledger_first_date > coverage.history_from + 7
            then 'starts_too_early'
        when
            openings.coded = 0 and openings.funded_on_first_day > greatest(10, 0.8 * openings.older)
            and (coverage.is_period or coverage.first_date >= coverage.history_from)
            then 'uncoded_openings'
        when not layout.has_balance and openings.coded = 0 and coverage.first_date = coverage.ledger_first_date
            then 'no_balances'
        when not coverage.is_period then null
        when overlap.new_rows < overlap.stored_rows / 2 then 'thin_overlap'
        when is_mostly_off and balances.off_from_the_start > balances.off / 2
            then if(missing_days > 0, 'gap', 'other_balances')
        when
            (balances.checked = 0 or balances.off_from_the_start > 0) and missing_days > (
                select coalesce(max(pauses.quiet_days), 0) from pauses
                where pauses.transaction_date != coverage.first_date
            )
            then 'gap'
    end as cause
from coverage
cross join overlap
cross join balances
cross join openings
cross join {{ ref('trans_layout') }} as layout
cross join {{ source('history', 'summary') }} as home
cross join {{ source('run', 'options') }} as run
