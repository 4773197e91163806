{{ config(meta={'dagster': {'ref': {'name': 'transactions'}}}) }}
-- depends_on: {{ ref('transactions') }}

select {{ problem(
    'trans', 'entries.source_row', 'trans_id', 'entries.transaction_id',
    sentence('is the id of another transaction in the home, on a day that this extract does not cover'),
    sentence('Ids must be unique over all extracts. If a transaction has moved, export its old day as well.')) }}
from {{ ref('entries') }} as entries
where
    not entries.is_opening
    and entries.transaction_id in (
        select ledger.transaction_id from {{ ref('ledger') }} as ledger
        -- A bank that renumbers its transactions cannot renumber those of accounts that have left it.
        inner join {{ ref('account_roll') }} as roll on ledger.account_id = roll.account_id and not roll.has_left
        where ledger.source_row is null
    )
