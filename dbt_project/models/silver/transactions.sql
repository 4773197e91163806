{{ config(materialized='view') }}

select
    ledger.transaction_id,
    ledger.account_id,
    ledger.transaction_date,
    ledger.direction,
    ledger.operation,
    ledger.purpose,
    ledger.amount,
    ledger.balance - coalesce(effects.excess_balance, 0) as balance,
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
    and ledger.account_id in (
        select roll.account_id from {{ ref('account_roll') }} as roll
        where if({{ covered('is_correction') }}, roll.is_known, roll.is_listed or roll.has_left)
    )
