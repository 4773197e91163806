{{ config(meta={'dagster': {'ref': {'name': 'accounts'}}}) }}

select {{ problem(
    'account', 'source_row', 'closed_date', 'closed_date',
    sentence('is before the account was opened'),
    sentence('Correct one of the two dates. An open account has no closing date.')) }}
from {{ ref('accounts') }}
where closed_date < opened_date
