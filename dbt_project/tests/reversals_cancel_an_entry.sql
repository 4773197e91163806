{{ config(severity='warn', meta={'dagster': {'ref': {'name': 'transactions'}}}) }}
-- depends_on: {{ ref('transactions') }}

select {{ problem(
    'trans', 'entries.source_row', none, "'a reversal on account ' || entries.account_id",
    sentence('has no earlier entry of the same amount to cancel'),
    sentence('It changes the balance, and counts as no transaction.')) }}
from {{ ref('entries') }} as entries
inner join {{ ref('reversals') }} as reversals
    on entries.account_id = reversals.account_id and entries.transaction_id = reversals.reversal_id
where reversals.cancelled_id is null
