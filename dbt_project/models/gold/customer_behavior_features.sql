with as_of as (
    select * from {{ ref('as_of') }}
),

accounts as (
    select
        accounts.account_id,
        least(as_of.as_of_date, accounts.closed_date) as last_day,
        greatest(date_diff('month', greatest(accounts.opened_date, as_of.history_from), last_day) + 1, 1)
            as observed_months,
        (last_day - accounts.opened_date) / 30.4375::double as account_tenure_months
    from {{ ref('accounts') }} as accounts
    inner join as_of on accounts.opened_date <= as_of.as_of_date
),

transactions as not materialized (
    select * from {{ ref('transactions') }}
    where transaction_date <= (select as_of.as_of_date from as_of)
),

-- Sums stay decimal until the last step. They are exact, so no feature depends on the order of the rows.
by_kind as (
    select
        account_id,
        direction,
        operation,
        purpose,
        count(*) as n,
        sum(amount) as amount,
        count(*) filter (where balance < 0) as overdrawn
    from transactions
    group by all
),

flows as (
    select
        account_id,
        sum(n)::bigint as transaction_count,
        sum(n) filter (where direction = 'inflow') as inflows,
        sum(n) filter (where direction = 'outflow') as outflows,
        sum(amount) filter (where direction = 'inflow')::double as inflow,
        sum(amount) filter (where direction = 'outflow')::double as outflow,
        sum(overdrawn) as overdrawn,
        count(distinct operation) as operation_diversity,
        count(distinct nullif(purpose, 'unspecified')) as purpose_diversity,
        count(distinct row(operation, purpose)) as transaction_diversity,
        -- Interest has no operation, and would dilute the shares of small accounts.
        sum(n) filter (where operation is not null) as operations,
        sum(if(operation = 'cash_deposit', n, 0)) as cash_deposits,
        sum(if(operation in ('cash_withdrawal', 'card_withdrawal'), n, 0)) as cash_withdrawals,
        sum(if(operation = 'incoming_transfer', n, 0)) as incoming_transfers,
        bool_or(purpose = 'pension') as has_pension,
        bool_or(purpose = 'household') as has_household,
        bool_or(purpose = 'insurance') as has_insurance
    from by_kind
    group by account_id
),

balances as (
    select
        account_id,
        count(*) as n,
        count(distinct year(transaction_date) * 12 + month(transaction_date)) as active_months,
        sum(balance) as total,
        sum(balance::decimal(38, 4) * balance) as total_of_squares,
        min(balance) as minimum_balance,
        max(balance) as maximum_balance,
        arg_max(balance, (transaction_date, {{ id_order('transaction_id') }})) as latest_balance
    from transactions
    group by account_id
),

-- By sorting, which spills to disk in an orderly way. median() spills tens of GB for 100 million transactions.
middles as (
    select
        account_id,
        balance
    from transactions
    window
        ranked as (
            partition by account_id order by balance rows between unbounded preceding and unbounded following
        )
    qualify abs(2 * row_number() over ranked - count(*) over ranked - 1) <= 1
),

medians as (
    select
        account_id,
        sum(balance)::double / count(*) as median_balance
    from middles
    group by account_id
),

-- Measured from the minimum, so that the final subtraction does not cancel.
spreads as (
    select
        account_id,
        (total - n * minimum_balance::decimal(38, 4))::double as excess,
        (total_of_squares - minimum_balance * (2 * total - n * minimum_balance::decimal(38, 4)))::double as squares,
        sqrt(greatest(squares - excess * excess / n, 0) / nullif(n - 1, 0)) as balance_std
    from balances
),

salary_senders as (
    select account_id
    from transactions
    where
        operation = 'incoming_transfer' and purpose = 'unspecified'
        and counterparty_bank is not null and counterparty_account is not null
    group by account_id, counterparty_bank, counterparty_account
    having
        count(distinct date_trunc('month', transaction_date)) >= 3
        and avg(amount) >= 10000
        and round(stddev_pop(amount) / avg(amount), 12) <= 0.25
),

salaries as (
    select distinct account_id from salary_senders
),

cards as (
    select
        dispositions.account_id,
        count(*) as card_count
    from {{ ref('cards') }} as cards
    inner join {{ ref('dispositions') }} as dispositions on cards.disposition_id = dispositions.disposition_id
    inner join as_of on cards.issued_date <= as_of.as_of_date
    group by dispositions.account_id
),

loans as (
    select
        loans.account_id,
        count(*) as loan_count
    from {{ ref('loans') }} as loans
    inner join as_of on loans.granted_date <= as_of.as_of_date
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

features as (
    select
        accounts.account_id,
        accounts.observed_months,
        accounts.account_tenure_months,
        coalesce(flows.transaction_count, 0) as transaction_count,
        coalesce(balances.active_months, 0) as active_months,
        coalesce(balances.active_months, 0) / accounts.observed_months as active_month_ratio,
        coalesce(flows.transaction_count, 0) / accounts.observed_months as transactions_per_observed_month,
        flows.transaction_count / balances.active_months as transactions_per_active_month,
        coalesce(flows.inflow, 0) as total_inflow,
        flows.inflow / flows.inflows as average_inflow,
        coalesce(flows.outflow, 0) as total_outflow,
        flows.outflow / flows.outflows as average_outflow,
        coalesce(flows.inflow, 0) / nullif(flows.outflow, 0) as inflow_to_outflow_ratio,
        balances.total::double / balances.n as average_balance,
        medians.median_balance,
        spreads.balance_std,
        balances.minimum_balance::double as minimum_balance,
        balances.maximum_balance::double as maximum_balance,
        balances.latest_balance::double as latest_balance,
        (balances.maximum_balance - balances.minimum_balance)::double as balance_range,
        flows.overdrawn / flows.transaction_count as negative_balance_share,
        coalesce(flows.operation_diversity, 0) as operation_diversity,
        coalesce(flows.purpose_diversity, 0) as purpose_diversity,
        coalesce(flows.transaction_diversity, 0) as transaction_diversity,
        flows.cash_deposits / flows.operations as cash_deposit_share,
        flows.cash_withdrawals / flows.operations as cash_withdrawal_share,
        flows.incoming_transfers / flows.operations as incoming_transfer_share,
        coalesce(cards.card_count, 0) as card_count,
        coalesce(loans.loan_count, 0) as loan_count,
        coalesce(orders.standing_order_count, 0) as standing_order_count,
        cards.account_id is not null as has_card,
        loans.account_id is not null as has_loan,
        orders.account_id is not null as has_standing_order,
        salaries.account_id is not null as receives_salary_like_deposit,
        coalesce(flows.has_pension, false) as receives_pension,
        coalesce(flows.has_household or orders.has_household, false) as pays_household_expenses,
        coalesce(flows.has_insurance or orders.has_insurance, false) as pays_insurance,
        coalesce(orders.has_leasing, false) as makes_leasing_payments
    from accounts
    left join flows on accounts.account_id = flows.account_id
    left join balances on accounts.account_id = balances.account_id
    left join medians on accounts.account_id = medians.account_id
    left join spreads on accounts.account_id = spreads.account_id
    left join salaries on accounts.account_id = salaries.account_id
    left join cards on accounts.account_id = cards.account_id
    left join loans on accounts.account_id = loans.account_id
    left join orders on accounts.account_id = orders.account_id
)

select
    *,
    has_card::bigint + has_loan::int + has_standing_order::int + receives_salary_like_deposit::int
    + receives_pension::int + pays_household_expenses::int + pays_insurance::int + makes_leasing_payments::int
        as service_diversity
from features
