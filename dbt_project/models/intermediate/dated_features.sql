{{ config(materialized='view') }}

select
    accounts.account_id,
    accounts.years_ago,
    accounts.observed_months,
    (accounts.last_day - accounts.opened_date) / 30.4375::double as account_tenure_months,
    coalesce(flows.transaction_count, 0) as transaction_count,
    coalesce(flows.active_months, 0) as active_months,
    coalesce(flows.active_months, 0) / accounts.observed_months as active_month_ratio,
    coalesce(flows.transaction_count, 0) / accounts.observed_months as transactions_per_observed_month,
    flows.transaction_count / flows.active_months as transactions_per_active_month,
    coalesce(flows.total_inflow, 0) as total_inflow,
    flows.average_inflow,
    coalesce(flows.total_outflow, 0) as total_outflow,
    flows.average_outflow,
    flows.total_inflow / nullif(flows.total_outflow, 0) as inflow_to_outflow_ratio,
    balances.average_balance,
    medians.median_balance,
    balances.balance_std,
    balances.minimum_balance,
    balances.maximum_balance,
    balances.latest_balance,
    balances.balance_range,
    balances.negative_balance_share,
    coalesce(flows.operation_diversity, 0) as operation_diversity,
    coalesce(flows.purpose_diversity, 0) as purpose_diversity,
    coalesce(flows.transaction_diversity, 0) as transaction_diversity,
    flows.cash_deposit_share,
    flows.cash_withdrawal_share,
    flows.incoming_transfer_share,
    services.card_count,
    services.loan_count,
    services.standing_order_count,
    services.has_card,
    services.has_loan,
    services.has_standing_order,
    services.receives_salary_like_deposit,
    services.receives_pension,
    services.pays_household_expenses,
    services.pays_insurance,
    services.makes_leasing_payments,
    services.service_diversity,
    accounts.closed_date is not null as has_closed,
    accounts.is_dormant as has_gone_dormant
from {{ ref('observations') }} as accounts
left join {{ ref('flow_features') }} as flows
    on accounts.account_id = flows.account_id and accounts.years_ago = flows.years_ago
left join {{ ref('balance_features') }} as balances
    on accounts.account_id = balances.account_id and accounts.years_ago = balances.years_ago
left join {{ ref('median_balances') }} as medians
    on accounts.account_id = medians.account_id and accounts.years_ago = medians.years_ago
left join {{ ref('service_features') }} as services
    on accounts.account_id = services.account_id and accounts.years_ago = services.years_ago
