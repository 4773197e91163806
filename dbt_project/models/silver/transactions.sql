{{ config(materialized='view') }}

select
    ledger.transaction_id,
    ledger.account_id,
    ledger.transaction_date,
    ledger.direction,
    ledger.operation,
    ledger.purpose,
    ledger.amount,
    -- A difference has 19 digits, which take 128 bits, and would slow down every sum and sort.
    coalesce((ledger.balance - effects.excess_balance)::decimal(18, 4), ledger.balance) as balance,
    ledger.counterparty_bank,
    ledger.counterparty_account,
    ledger.source_row,
    ledger.unreadable_columns
from {{ ref('ledger') }} as ledger
left join {{ ref('reversal_effects') }} as effects
    on ledger.account_id = effects.account_id and ledger.transaction_id = effects.transaction_id
where
    not ledger.is_reversal
    and effects.is_cancelled is not true
    and ledger.transaction_date >= coalesce({{ covered('history_from') }}, '-infinity')
    and {{ is_in_the_bank('ledger.account_id') }}
