{{ config(meta={'dagster': {'ref': {'name': 'accounts'}}}) }}

-- A file in account order that is cut off loses whole accounts, and every balance that is left adds up.
with silent as (
    select accounts.*
    from {{ ref('accounts') }} as accounts
    inner join {{ ref('reconciliation') }} as ledgers on accounts.account_id = ledgers.account_id
    cross join {{ ref('coverage') }} as coverage
    where
        not ledgers.is_in_ledger and accounts.source_row is not null and accounts.closed_date is null
        and greatest(accounts.opened_date, coverage.ledger_first_date) < coverage.last_date - interval 3 month
)

select {{ problem(
    'account', 'source_row', 'account_id', 'account_id',
    sentence('has been open for over 3 months without a single transaction, as have too many others'),
    sentence('Export the transactions in full. If such accounts are common here, raise silent_share under [checks].')) }}
from silent
qualify count(*) over () > greatest(10, {{ option('silent_share') }} * (select count(*) from {{ ref('accounts') }}))
