{{ config(severity='warn', meta={'dagster': {'ref': {'name': 'transactions'}}}) }}
-- depends_on: {{ ref('transactions') }}

select {{ problem(
    'trans', 'null', none, "'the table'",
    sentence('has no balance column, so balances are running sums, and lost or repeated transactions cannot be seen'),
    sentence('If it has them under another header, name that as balance under [tables.trans.columns] in berka.toml.')) }}
from {{ ref('trans_layout') }}
where not has_balance
