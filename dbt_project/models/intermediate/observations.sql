with activity as (
    select
        months.account_id,
        dates.years_ago,
        sum(months.transactions)::bigint as transactions_to_date,
        max(months.last_transaction_date) as last_transaction_date,
        max(months.last_customer_date) as last_customer_date
    from {{ ref('monthly_activity') }} as months
    inner join {{ ref('feature_dates') }} as dates on months.month <= dates.feature_date
    group by all
)

select
    accounts.account_id,
    dates.years_ago,
    accounts.opened_date,
    if(accounts.closed_date <= dates.feature_date, accounts.closed_date, null) as closed_date,
    greatest(accounts.opened_date, as_of.history_from) as first_day,
    least(dates.feature_date, accounts.closed_date) as last_day,
    greatest(date_diff('month', greatest(first_day, dates.window_start), last_day) + 1, 1) as observed_months,
    coalesce(activity.transactions_to_date, 0) as transactions_to_date,
    activity.last_transaction_date,
    activity.last_customer_date,
    (accounts.closed_date <= dates.feature_date) is not true
    and coalesce(activity.last_customer_date, first_day) <= dates.feature_date - to_months(run.dormant_months)
        as is_dormant
from {{ ref('accounts') }} as accounts
inner join {{ ref('feature_dates') }} as dates on accounts.opened_date <= dates.feature_date
cross join {{ ref('as_of') }} as as_of
cross join {{ source('run', 'options') }} as run
left join activity on accounts.account_id = activity.account_id and dates.years_ago = activity.years_ago
