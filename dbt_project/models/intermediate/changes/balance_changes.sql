with series as (
    select
        account_id,
        -- An account's first three months are spent filling up.
        list_slice(closing_balance, 1, if(length(closing_balance) < {{ var('recent_months') }}, -4, -1)) as closing,
        list_median(closing) as usual_balance,
        list_position(list_transform(closing, lambda balance: balance > 0.2 * usual_balance), true) - 1 as low_months,
        lowest_balance as lowest,
        list_position(list_transform(list_reverse(lowest), lambda balance: balance < 0), true) as first_overdraft,
        length(lowest) - first_overdraft + 1 as months_since_overdraft
    from {{ ref('monthly_series') }}
)

select
    account_id,
    'balance_drained' as signal,
    low_months as months,
    list_median(closing[low_months + 1:]) as value_before,
    closing[1] as value_now
from series
where
    usual_balance > 0 and low_months > 0 and length(closing) >= low_months + 6
    and list_min(closing[low_months + 1:]) > greatest(0.2 * usual_balance, 2 * closing[1])
union all
select
    account_id,
    'newly_overdrawn' as signal,
    months_since_overdraft as months,
    list_min(lowest[months_since_overdraft + 1:]) as value_before,
    list_min(lowest[:months_since_overdraft]) as value_now
from series
where months_since_overdraft <= 6 and first_overdraft > 6
