-- A table of its own, so that DuckDB knows how few they are when it joins them to the whole ledger.
select
    transaction_id,
    account_id,
    transaction_date,
    direction,
    operation,
    purpose,
    amount,
    counterparty_account
from {{ ref('ledger') }}
where is_reversal and transaction_date <= {{ covered('as_of_date') }}
