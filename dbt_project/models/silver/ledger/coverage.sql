with span as (
    select
        min(first_date) as first_date,
        max(last_date) as last_date
    from {{ ref('entry_totals') }}
),

-- A whole extract begins with its oldest accounts, and their balances begin at zero.
evidence as (
    select
        count(*) as accounts,
        count(*) filter (where roll.opened_date < span.first_date - interval 3 month) as far_older,
        count(totals.account_id) filter (where roll.opened_date < span.first_date) as older,
        count(totals.account_id) filter (
            where roll.opened_date < span.first_date
            and coalesce(abs(coalesce(totals.own_opening, totals.opening_row)) > 1, true)
        ) as not_from_zero,
        count(coalesce(totals.own_opening, totals.opening_row)) > 0 as shows_balances
    from {{ ref('account_roll') }} as roll
    cross join span
    left join {{ ref('entry_totals') }} as totals on roll.account_id = totals.account_id
    where roll.is_listed
),

kinds as (
    select
        span.*,
        evidence.far_older > 0.05 * evidence.accounts
        or (
            evidence.not_from_zero > evidence.older / 2
            and (
                home.first_date < span.first_date
                or (evidence.shows_balances and evidence.not_from_zero > greatest(10, 0.05 * evidence.accounts))
            )
        ) is true as is_partial,
        -- After a gap that cannot be filled, the history may be started again.
        (run.history_from > home.last_date + 1 and span.first_date > home.last_date + 1) is true as is_restart,
        (is_partial and span.first_date >= home.first_date and not is_restart) is true as is_period,
        is_period and span.last_date < home.last_date and run.cut_date is null as is_correction
    from span
    cross join evidence
    cross join {{ source('history', 'summary') }} as home
    cross join {{ source('run', 'options') }} as run
)

select
    kinds.*,
    if(kinds.is_period, home.first_date, kinds.first_date) as ledger_first_date,
    if(kinds.is_correction, home.last_date, kinds.last_date) as ledger_last_date,
    if(kinds.is_period, home.is_whole, not kinds.is_partial) as is_ledger_whole,
    coalesce(run.history_from, if(kinds.is_partial, home.history_from, null)) as history_from,
    coalesce(run.cut_date, ledger_last_date) as as_of_date,
    if(kinds.is_correction, home.is_cut, run.cut_date < kinds.last_date) is true as is_cut
from kinds
cross join {{ source('history', 'summary') }} as home
cross join {{ source('run', 'options') }} as run
