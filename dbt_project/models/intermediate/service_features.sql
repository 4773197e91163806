with dates as (
    select * from {{ ref('feature_dates') }}
),

cards as (
    select
        dispositions.account_id,
        dates.years_ago,
        count(*) as card_count
    from {{ ref('cards') }} as cards
    inner join {{ ref('dispositions') }} as dispositions on cards.disposition_id = dispositions.disposition_id
    inner join dates on cards.issued_date <= dates.feature_date
    group by all
),

loans as (
    select
        loans.account_id,
        dates.years_ago,
        count(*) as loan_count
    from {{ ref('loans') }} as loans
    inner join dates on loans.granted_date <= dates.feature_date
    group by all
),

-- Standing orders carry no date. Today's would give away what came later, such as the order that repays a new loan. So
-- for a year ago, each purpose for which the account had sent a transfer stands for one.
orders as (
    select
        account_id,
        0 as years_ago,
        list(purpose) as purposes
    from {{ ref('standing_orders') }}
    group by account_id
    union all
    select
        account_id,
        years_ago,
        transfer_purposes as purposes
    from {{ ref('flow_features') }}
    where years_ago > 0 and exists (select 1 from {{ ref('standing_orders') }})
),

salaries as (
    {{ salaried_accounts('select * from dates') }}
)

select
    accounts.account_id,
    accounts.years_ago,
    coalesce(cards.card_count, 0) as card_count,
    coalesce(loans.loan_count, 0) as loan_count,
    coalesce(len(orders.purposes), 0) as standing_order_count,
    cards.account_id is not null as has_card,
    loans.account_id is not null as has_loan,
    standing_order_count > 0 as has_standing_order,
    salaries.account_id is not null as receives_salary_like_deposit,
    list_contains(flows.purposes, 'pension') is true as receives_pension,
    list_contains(list_concat(flows.purposes, orders.purposes), 'household') is true as pays_household_expenses,
    list_contains(list_concat(flows.purposes, orders.purposes), 'insurance') is true as pays_insurance,
    list_contains(orders.purposes, 'leasing') is true as makes_leasing_payments,
    has_card::bigint + has_loan::int + has_standing_order::int + receives_salary_like_deposit::int
    + receives_pension::int + pays_household_expenses::int + pays_insurance::int + makes_leasing_payments::int
        as service_diversity
from {{ ref('observations') }} as accounts
left join {{ ref('flow_features') }} as flows
    on accounts.account_id = flows.account_id and accounts.years_ago = flows.years_ago
left join salaries
    on accounts.account_id = salaries.account_id and accounts.years_ago = salaries.years_ago
left join cards
    on accounts.account_id = cards.account_id and accounts.years_ago = cards.years_ago
left join loans
    on accounts.account_id = loans.account_id and accounts.years_ago = loans.years_ago
left join orders
    on accounts.account_id = orders.account_id and accounts.years_ago = orders.years_ago
