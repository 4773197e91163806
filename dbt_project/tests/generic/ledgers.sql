{#
  Signed amounts must reach one of the account's balances on its last day: ids do not follow booking order within a day.
  With `blocking`, it fails only if more than the tolerated share of accounts are off.
#}
{% test adds_up_to_balances(model, blocking) %}
with ledgers as (
    select
        account_id,
        count(*) as n,
        avg(amount) as mean_amount,
        sum(if(direction = 'inflow', amount, -amount)) as total,
        max(transaction_date) as last_date,
        min(case when amount % 1 != 0 then 0 when amount % 10 != 0 then 1 when amount % 100 != 0 then 10 else 100 end)
            as rounding
    from {{ model }}
    group by account_id
    -- An unreadable or negative value has its own test, and would only be reported twice. So has an unknown account,
    -- whose id may be anything and must not be shown.
    having count(unreadable_columns) = 0 and min(amount) >= 0
        and account_id in (select account_id from {{ ref('accounts') }})
),

-- Clean books drift by a few units, which is under a thousandth of a typical amount in any currency. Amounts that were
-- rounded for export drift by up to a fifth of the rounding step each.
slack as (
    select median(mean_amount) / 1000 as per_account, min(rounding) / 4 as per_transaction, count(*) as accounts
    from ledgers
),

gaps as (
    select
        ledgers.account_id,
        any_value(ledgers.n) as n,
        min(abs(ledgers.total - last_day.balance)) as gap,
        max(last_day.source_row) as source_row
    from ledgers
    inner join {{ model }} as last_day
        on ledgers.account_id = last_day.account_id and ledgers.last_date = last_day.transaction_date
    group by ledgers.account_id
),

off as (
    select gaps.*
    from gaps
    cross join slack
    where gaps.gap > slack.per_account + slack.per_transaction * gaps.n
    qualify (count(*) over () > {{ option('incomplete_share') }} * slack.accounts) = {{ blocking }}
),

-- Two honest entries may have the same day and amount, but they then leave different balances.
repeating as (
    select distinct account_id
    from {{ model }}
    where account_id in (select account_id from off) and amount != 0
    group by account_id, transaction_date, direction, amount, balance
    having count(*) > 1
)

select {{ problem(
    'trans', 'off.source_row', none, "'account ' || off.account_id || ' is off by ' || off.gap::double",
    "'between its last balance and the sum of its transactions, ' || if(repeating.account_id is null, 'so some are missing', 'of which some are repeated')",
    "if(repeating.account_id is null, 'Export the whole history of every account.', 'Remove the repeated rows.')") }}
from off
left join repeating on off.account_id = repeating.account_id
{% endtest %}
