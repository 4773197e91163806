with cards as (
    select
        dispositions.account_id,
        count(*) as card_count
    from {{ ref('cards') }} as cards
    inner join {{ ref('dispositions') }} as dispositions on cards.disposition_id = dispositions.disposition_id
    where cards.issued_date <= {{ dated('as_of_date') }}
    group by dispositions.account_id
),

loans as (
    select
        loans.account_id,
        count(*) as loan_count
    from {{ ref('loans') }} as loans
    where loans.granted_date <= {{ dated('as_of_date') }}
    group by loans.account_id
),

-- Standing orders carry no date, so they cannot be cut.
orders as (
    select
        account_id,
        count(*) as standing_order_count,
        bool_or(purpose = 'household') as has_household,
        bool_or(purpose = 'insurance') as has_insurance,
        bool_or(purpose = 'leasing') as has_leasing
    from {{ ref('standing_orders') }}
    group by account_id
),

salaries as (
    {{ salaried_accounts(dated('window_start')) }}
)

select
    accounts.account_id,
    coalesce(cards.card_count, 0) as card_count,
    coalesce(loans.loan_count, 0) as loan_count,
    coalesce(orders.standing_order_count, 0) as standing_order_count,
    cards.account_id is not null as has_card,
    loans.account_id is not null as has_loan,
    orders.account_id is not null as has_standing_order,
    salaries.account_id is not null as receives_salary_like_deposit,
    list_contains(flows.purposes, 'pension') is true as receives_pension,
    (list_contains(flows.purposes, 'household') or orders.has_household) is true as pays_household_expenses,
    (list_contains(flows.purposes, 'insurance') or orders.has_insurance) is true as pays_insurance,
    orders.has_leasing is true as makes_leasing_payments,
    has_card::bigint + has_loan::int + has_standing_order::int + receives_salary_like_deposit::int
    + receives_pension::int + pays_household_expenses::int + pays_insurance::int + makes_leasing_payments::int
        as service_diversity
from {{ ref('observed_accounts') }} as accounts
left join {{ ref('flow_features') }} as flows on accounts.account_id = flows.account_id
left join salaries on accounts.account_id = salaries.account_id
left join cards on accounts.account_id = cards.account_id
left join loans on accounts.account_id = loans.account_id
left join orders on accounts.account_id = orders.account_id
