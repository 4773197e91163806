with typed as (
    {{ typed('trans') }}
)

select
    trans_id as transaction_id,
    account_id,
    date as transaction_date,
    type as direction,
    operation,
    coalesce(k_symbol, 'unspecified') as purpose,
    amount,
    balance,
    upper(nfc_normalize(bank)) as counterparty_bank,
    account as counterparty_account,
    source_row,
    unreadable_columns
from typed
