with as_of as (
    select * from {{ ref('as_of') }}
),

calendar as (
    select
        accounts.account_id,
        unnest(generate_series(
            greatest(date_trunc('month', accounts.first_day), as_of.first_recent_month),
            accounts.last_day,
            interval 1 month
        ))::date as month
    from {{ ref('observed_accounts') }} as accounts
    cross join as_of
),

salaries as (
    {{ salaried_accounts('select 0, as_of_date, first_recent_month from as_of') }}
),

recent as not materialized (
    select * from {{ ref('monthly_activity') }}
    where month >= {{ dated('first_recent_month') }}
),

quiet as materialized (
    select calendar.*
    from calendar
    anti join recent on calendar.account_id = recent.account_id and calendar.month = recent.month
),

of_quiet_accounts as (
    select activity.*
    from {{ ref('monthly_activity') }} as activity
    where activity.account_id in (select quiet.account_id from quiet)
),

-- A month without transactions keeps the balance of the last that had some.
carried as (
    select
        quiet.account_id,
        quiet.month,
        earlier.closing_balance as balance
    from quiet
    asof left join of_quiet_accounts as earlier on quiet.account_id = earlier.account_id and quiet.month > earlier.month
)

select
    recent.account_id,
    recent.month,
    recent.transactions::bigint as transactions,
    recent.customer_transactions::bigint as customer_transactions,
    recent.inflow::double as inflow,
    recent.outflow::double as outflow,
    recent.income::double as income,
    if(salaries.account_id is null, 0, recent.unspecified_transfers)::double as salary,
    recent.pension::double as pension,
    recent.closing_balance::double as closing_balance,
    recent.lowest_balance::double as lowest_balance
from recent
left join salaries on recent.account_id = salaries.account_id
union all
select
    account_id,
    month,
    0 as transactions,
    0 as customer_transactions,
    0 as inflow,
    0 as outflow,
    0 as income,
    0 as salary,
    0 as pension,
    balance::double as closing_balance,
    balance::double as lowest_balance
from carried
