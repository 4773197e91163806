{{ config(meta={'dagster': {'ref': {'name': 'transactions'}}}) }}
-- depends_on: {{ ref('transactions') }}

select {{ problem(
    'trans', 'null', none, "'the partition NAME@' || as_of_date",
    "'is outside the transactions, which run from ' || ledger_first_date || ' to ' || ledger_last_date",
    sentence('Choose a date in that range.')) }}
from {{ ref('coverage') }}
where as_of_date not between ledger_first_date and ledger_last_date
