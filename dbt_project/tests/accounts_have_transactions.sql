{{ config(meta={'dagster': {'ref': {'name': 'accounts'}}}) }}

-- A file in account order that is cut off loses whole accounts, and every balance that is left adds up.
with silent as (
    select accounts.*
    from {{ ref('accounts') }} as accounts
    anti join {{ ref('transactions') }} as transactions on accounts.account_id = transactions.account_id
    where accounts.opened_date < (
        select max(latest.transaction_date) - interval 3 month from {{ ref('transactions') }} as latest
    )
)

select {{ problem(
    'account', 'source_row', 'account_id', 'account_id',
    sentence('has been open for over 3 months without a single transaction, as have too many others'),
    sentence('Export the transactions in full. If such accounts are common here, raise silent_share under [checks].')) }}
from silent
qualify count(*) over () > greatest(10, {{ option('silent_share') }} * (select count(*) from {{ ref('accounts') }}))
