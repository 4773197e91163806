{%- set factor = 0.7 %}

-- Neither a month that is still running nor an account's first month is a whole one.
with whole_months as (
    select
        series.account_id,
        (not as_of.is_month_over)::int as skipped,
        series.income[1 + skipped:if(length(series.income) < {{ var('recent_months') }}, -2, -1)] as income
    from {{ ref('monthly_series') }} as series
    cross join {{ ref('as_of') }} as as_of
),

-- Each month from 3 to 12 months ago is tried as the one in which the income changed.
splits as (
    select
        whole_months.*,
        tried.range as months,
        whole_months.income[:tried.range] as since,
        whole_months.income[tried.range + 1:tried.range + 12] as earlier
    from whole_months
    cross join range(3, 13) as tried
    where length(whole_months.income) >= tried.range + 6
),

levels as (
    select
        *,
        list_avg(earlier) as value_before,
        list_avg(since) as value_now,
        value_now < value_before as has_fallen
    from splits
    where least(value_now, value_before) <= {{ factor }} * greatest(value_now, value_before)
),

-- A single large payment moves a mean but no median. A season is no change from the same months of last year.
ratios as (
    select
        *,
        [
            list_median(since) / list_median(earlier),
            list_avg(income[:3]) / value_before,
            coalesce(value_now / list_avg(income[13:12 + months]), value_now / value_before)
        ] as ratios,
        -- Student's t statistic for two samples.
        abs(value_now - value_before) / sqrt(
            (months * list_var_pop(since) + length(earlier) * list_var_pop(earlier)) / (months + length(earlier) - 2)
            * (1 / months + 1 / length(earlier))
        ) as t
    from levels
    -- An income that has stopped is a pause.
    where list_median(since) > 0 and list_median(earlier) > 0
)

select
    account_id,
    has_fallen,
    skipped + months as months,
    value_before,
    value_now
from ratios
where t >= 3 and if(has_fallen, list_max(ratios) <= {{ factor }}, list_min(ratios) >= 1 / {{ factor }})
qualify row_number() over (partition by account_id order by t desc, length(since) asc) = 1
