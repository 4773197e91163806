{{ config(meta={'dagster': {'ref': {'name': 'transactions'}}}) }}
-- depends_on: {{ ref('transactions') }}

select {{ problem(
    'trans', 'transactions.source_row', 'date', 'transactions.transaction_date',
    sentence('is before its account was opened'),
    sentence('Correct this date, or the opening date in the account file.')) }}
from {{ ref('entries') }} as transactions
inner join {{ ref('accounts') }} as accounts on transactions.account_id = accounts.account_id
where not transactions.is_opening and transactions.transaction_date < accounts.opened_date
