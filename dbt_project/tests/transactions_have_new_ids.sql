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
        where ledger.source_row is null
    )
