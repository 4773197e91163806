with entries as not materialized (
    select * from {{ ref('entries') }}
    where not is_opening
),

totals as (
    select
        account_id,
        count(*) as n,
        sum(amount) as turnover,
        sum({{ signed_amount() }}) as total,
        min({{ rounding_step('amount') }}) as rounding_step,
        min(transaction_date) as first_date,
        max(transaction_date) as last_date,
        count(unreadable_columns) = 0 as is_readable
    from entries
    group by account_id
),

-- Ids do not follow booking order within a day. So any entry of the first day may be the first, and so for the last.
ends as materialized (
    select
        entries.account_id,
        entries.source_row,
        totals.total,
        if(entries.transaction_date = totals.first_date, entries.balance - {{ signed_amount('entries') }}, null)
            as opening,
        if(entries.transaction_date = totals.last_date, entries.balance, null) as closing
    from entries
    inner join totals on entries.account_id = totals.account_id
    where entries.transaction_date in (totals.first_date, totals.last_date)
),

candidates as (
    select
        account_id,
        list(opening) filter (where opening is not null) as openings,
        list(closing) filter (where closing is not null) as closings,
        max(source_row) as source_row
    from ends
    group by account_id
),

best_fits as (
    select
        firsts.account_id,
        min(abs(firsts.opening + firsts.total - lasts.closing)) as own_gap,
        arg_min(firsts.opening, (abs(firsts.opening + firsts.total - lasts.closing), abs(firsts.opening)))
            as own_opening
    from ends as firsts
    inner join ends as lasts on firsts.account_id = lasts.account_id
    where firsts.opening is not null and lasts.closing is not null
    group by firsts.account_id
),

-- In a table of yearly files each year may have opening rows. Only one before all of an account's entries counts.
opening_rows as (
    select
        opening.account_id,
        arg_min(coalesce(opening.balance, {{ signed_amount('opening') }}), opening.transaction_date) as opening_row
    from {{ ref('entries') }} as opening
    inner join {{ ref('account_roll') }} as roll on opening.account_id = roll.account_id
    left join totals on opening.account_id = totals.account_id
    where
        opening.is_opening
        and opening.transaction_date > roll.opened_date
        and opening.transaction_date <= coalesce(totals.first_date, opening.transaction_date)
    group by opening.account_id
)

select
    coalesce(totals.account_id, opening_rows.account_id) as account_id,
    totals.* exclude (account_id),
    candidates.* exclude (account_id),
    best_fits.* exclude (account_id),
    opening_rows.opening_row
from totals
left join candidates on totals.account_id = candidates.account_id
left join best_fits on totals.account_id = best_fits.account_id
full join opening_rows on totals.account_id = opening_rows.account_id
