{{ config(meta={'rests_on_history': true, 'dagster': {'ref': {'name': 'transactions'}}}) }}
-- depends_on: {{ ref('transactions') }}

select {{ problem(
    'trans', 'accounts.source_row', none,
    "'account ' || accounts.account_id || ' changes by ' || accounts.change_of_total::double",
    "'in this correction, so its balances after ' || coverage.last_date || ' would no longer add up'",
    "'Export everything from ' || coverage.first_date || ' to ' || coverage.as_of_date || ' as one extract.'") }}
from {{ ref('reconciliation') }} as accounts
inner join {{ ref('coverage') }} as coverage on coverage.is_correction
where
    accounts.breaks_later_balances
    and (select continuity.cause is null and not continuity.is_mostly_off from {{ ref('continuity') }} as continuity)
