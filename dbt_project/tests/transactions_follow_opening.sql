{{ config(meta={'dagster': {'ref': {'name': 'transactions'}}}) }}

select {{ problem(
    'trans', 'transactions.source_row', 'date', 'transactions.transaction_date',
    sentence('is before its account was opened'),
    sentence('Correct this date, or the opening date in the account file.')) }}
from {{ ref('transactions') }} as transactions
inner join {{ ref('accounts') }} as accounts on transactions.account_id = accounts.account_id
where transactions.transaction_date < accounts.opened_date
