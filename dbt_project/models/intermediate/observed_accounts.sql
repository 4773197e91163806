select
    accounts.account_id,
    accounts.opened_date,
    if(accounts.closed_date <= as_of.as_of_date, accounts.closed_date, null) as closed_date,
    greatest(accounts.opened_date, as_of.history_from) as first_day,
    least(as_of.as_of_date, accounts.closed_date) as last_day,
    greatest(date_diff('month', greatest(first_day, as_of.window_start), last_day) + 1, 1) as observed_months
from {{ ref('accounts') }} as accounts
inner join {{ ref('as_of') }} as as_of on accounts.opened_date <= as_of.as_of_date
