{{ config(severity='warn', meta={'dagster': {'ref': {'name': 'transactions'}}}) }}
-- depends_on: {{ ref('transactions') }}

select {{ problem(
    'trans', 'totals.source_row', none, "'account ' || totals.account_id",
    sentence('has transactions after the month of its closing'),
    sentence('They count, but the months after the closing do not. If the account is open, empty its closed_date.')) }}
from {{ ref('entry_totals') }} as totals
inner join {{ ref('accounts') }} as accounts on totals.account_id = accounts.account_id
where totals.last_date > last_day(accounts.closed_date)
