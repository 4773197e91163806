{#
  The balance before the extract and its signed amounts must reach one of the account's balances on its last day.
  With `blocking`, it fails only if more than the tolerated share of accounts are off.
#}
{% test adds_up_to_balances(model, blocking) %}
with off as (
    select *
    from {{ ref('reconciliation') }}
    where is_off
        and (select is_mostly_off from {{ ref('continuity') }}) = {{ blocking }}
        -- These causes have their own tests, which say more.
        and (select cause is null from {{ ref('continuity') }})
        and (select (has_type or is_signed) and not has_negative_inflows from {{ ref('trans_layout') }})
),

-- Two honest entries may have the same day and amount, but they then leave different balances.
repeating as (
    select distinct account_id
    from {{ ref('entries') }}
    where account_id in (select account_id from off) and amount != 0
    group by account_id, transaction_date, direction, amount, balance
    having count(*) > 1
)

select {{ problem(
    'trans', 'off.source_row', none, "'account ' || off.account_id || ' is off by ' || off.gap::double",
    "'between its last balance and the sum of its transactions, ' || if(repeating.account_id is null, 'so some are missing', 'of which some are repeated')",
    "case when repeating.account_id is not null then 'Remove the repeated rows.'
        when coverage.is_partial then 'Export every transaction from ' || coverage.first_date || ' to ' || coverage.last_date || '.'
        else 'Export the whole history of every account.' end") }}
from off
cross join {{ ref('coverage') }} as coverage
left join repeating on off.account_id = repeating.account_id
{% endtest %}
