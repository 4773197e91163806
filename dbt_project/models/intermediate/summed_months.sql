with transactions as (
    select
        transactions.*,
        kinds.kind_bit,
        kinds.is_by_customer
    from {{ ref('transactions') }} as transactions
    inner join {{ ref('transaction_kinds') }} as kinds
        on coalesce(transactions.operation, '') = coalesce(kinds.operation, '') and transactions.purpose = kinds.purpose
    where
        transactions.transaction_date
        between (select first_open.month from {{ ref('first_open_month') }} as first_open) and {{ dated('as_of_date') }}
)

-- Sums stay decimal until the last step. They are exact, so no feature depends on the order of the rows.
select
    account_id,
    date_trunc('month', transaction_date)::date as month,
    count(*)::int as transactions,
    count(if(is_by_customer, 1, null))::int as customer_transactions,
    count(if(direction = 'inflow', 1, null))::int as inflows,
    count(operation)::int as operations,
    count(if(operation = 'cash_deposit', 1, null))::int as cash_deposits,
    count(if(operation in ('cash_withdrawal', 'card_withdrawal'), 1, null))::int as cash_withdrawals,
    count(if(operation = 'incoming_transfer', 1, null))::int as incoming_transfers,
    count(if(balance < 0, 1, null))::int as overdrawn,
    bit_or(kind_bit) as kinds,
    sum(if(direction = 'inflow', amount, 0)) as inflow,
    sum(if(direction = 'outflow', amount, 0)) as outflow,
    sum(if(direction = 'inflow' and is_by_customer, amount, 0)) as income,
    sum(if({{ may_be_salary() }}, amount, 0)) as unspecified_transfers,
    sum(if(direction = 'inflow' and purpose = 'pension', amount, 0)) as pension,
    sum(balance) as balance_total,
    sum(balance::decimal(38, 4) * balance) as balance_squares,
    min(balance) as lowest_balance,
    max(balance) as highest_balance,
    arg_max(balance, {{ booking_order() }}) as closing_balance,
    max(transaction_date) as last_transaction_date,
    max(if(is_by_customer, transaction_date, null)) as last_customer_date
from transactions
group by all
