with streams as (
    select
        account_id,
        unnest(['income', 'salary', 'pension', 'activity']) as stream,
        unnest([income, salary, pension, customer_transactions]) as all_amounts,
        {{ dated('is_month_over') }} as is_month_over
    from {{ ref('monthly_series') }}
),

-- A month that is still running counts only if it has had something already.
judged as (
    select
        account_id,
        stream,
        (all_amounts[1] = 0 and not is_month_over)::int as skipped,
        all_amounts[1 + skipped:] as amounts
    from streams
    where list_min(all_amounts) = 0 and list_max(all_amounts) > 0
),

-- One character per month, the latest first: 1100001111 has come back two months ago, after a pause of four.
patterns as (
    select
        *,
        array_to_string(list_transform(amounts, lambda amount: if(amount > 0, '1', '0')), '') as pattern,
        length(regexp_extract(pattern, '^1*')) as months_back,
        length(regexp_extract(pattern, '0+')) as pause_months,
        pattern[months_back + pause_months + 1:] as earlier
    from judged
),

pasts as (
    select
        *,
        length(replace(earlier, '0', '')) as earlier_months,
        list_max(list_transform(string_split(earlier, '1'), lambda pause: length(pause))) as longest_earlier_pause,
        -- If each month were a draw with the account's own share of empty months. One of each kind is added, so
        -- that a short past proves little (Laplace's rule of succession).
        pow((length(earlier) - earlier_months + 1) / (length(earlier) + 2), pause_months) as chance
    from patterns
)

select
    account_id,
    stream,
    months_back = 0 as has_stopped,
    pause_months,
    skipped + if(has_stopped, pause_months, months_back) as months,
    if(has_stopped, list_avg(amounts[pause_months + 1:pause_months + 12]), 0) as value_before,
    if(has_stopped, 0, list_avg(amounts[:months_back])) as value_now
from pasts
where
    months_back <= 6
    -- A seasonal earner has had such a pause before.
    and pause_months > longest_earlier_pause
    and if(earlier_months > 0, chance < 0.01, pause_months >= 6)
