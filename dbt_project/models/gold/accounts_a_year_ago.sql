with period as (
    select
        dates.feature_date as start_date,
        as_of.as_of_date as end_date,
        (dates.feature_date + 1 - interval 1 year)::date as year_before
    from {{ ref('feature_dates') }} as dates
    cross join {{ ref('as_of') }} as as_of
    where dates.years_ago = 1
),

months as (
    select
        activity.account_id,
        sum(if(activity.month <= period.start_date, activity.inflow, 0))::double as inflow_before,
        sum(if(activity.month > period.start_date, activity.inflow, 0))::double as inflow_since,
        bool_or(activity.month > period.start_date and activity.overdrawn > 0) as was_overdrawn_since,
        arg_max(activity.closing_balance, activity.month)::double as latest_balance
    from {{ ref('monthly_activity') }} as activity
    inner join period on activity.month >= period.year_before
    group by activity.account_id
),

earlier as (
    select * exclude (years_ago, median_balance, makes_leasing_payments) from {{ ref('dated_features') }}
    where years_ago = 1
)

select
    earlier.*, -- noqa: AM04
    period.start_date,
    if(earlier.has_loan, null, today.has_loan) as took_loan,
    if(earlier.has_card, null, today.has_card) as took_card,
    if(earlier.latest_balance < 0, null, months.was_overdrawn_since is true) as became_overdrawn,
    if(earlier.has_gone_dormant, null, today.has_gone_dormant) as went_dormant,
    today.has_closed and not earlier.has_closed as closed_account,
    -- Per day, because a young account had less than a year before.
    (months.inflow_since / (period.end_date - period.start_date))
    / (nullif(months.inflow_before, 0) / (period.start_date - greatest(observed.first_day, period.year_before) + 1))
    - 1 as inflow_change,
    coalesce(months.latest_balance, earlier.latest_balance) - earlier.latest_balance as balance_change
from earlier
cross join period
inner join {{ ref('customer_behavior_features') }} as today on earlier.account_id = today.account_id
inner join {{ ref('observed_accounts') }} as observed on earlier.account_id = observed.account_id
left join months on earlier.account_id = months.account_id
