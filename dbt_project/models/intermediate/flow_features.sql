with months as (
    {{ months_in_window() }}
),

totals as (
    select
        account_id,
        years_ago,
        count(*) as active_months,
        sum(transactions)::bigint as transaction_count,
        sum(inflows) as inflows,
        sum(operations) as operations,
        sum(cash_deposits) as cash_deposits,
        sum(cash_withdrawals) as cash_withdrawals,
        sum(incoming_transfers) as incoming_transfers,
        sum(inflow)::double as total_inflow,
        sum(outflow)::double as total_outflow,
        bit_or(kinds) as kinds
    from months
    group by account_id, years_ago
),

varieties as (
    select
        used.kinds,
        count(distinct kinds.operation) as operation_diversity,
        count(distinct nullif(kinds.purpose, 'unspecified')) as purpose_diversity,
        count(*) as transaction_diversity,
        list(distinct kinds.purpose) as purposes,
        list(distinct kinds.purpose) filter (where kinds.operation = 'outgoing_transfer') as transfer_purposes
    from (select distinct totals.kinds from totals) as used
    inner join {{ ref('transaction_kinds') }} as kinds on (used.kinds & kinds.kind_bit) != 0
    group by used.kinds
)

select
    totals.account_id,
    totals.years_ago,
    totals.transaction_count,
    totals.active_months,
    totals.total_inflow,
    totals.total_outflow,
    totals.total_inflow / nullif(totals.inflows, 0) as average_inflow,
    totals.total_outflow / nullif(totals.transaction_count - totals.inflows, 0) as average_outflow,
    -- Interest has no operation, and would dilute the shares of small accounts.
    totals.cash_deposits / nullif(totals.operations, 0) as cash_deposit_share,
    totals.cash_withdrawals / nullif(totals.operations, 0) as cash_withdrawal_share,
    totals.incoming_transfers / nullif(totals.operations, 0) as incoming_transfer_share,
    varieties.operation_diversity,
    varieties.purpose_diversity,
    varieties.transaction_diversity,
    varieties.purposes,
    varieties.transfer_purposes
from totals
inner join varieties on totals.kinds = varieties.kinds
