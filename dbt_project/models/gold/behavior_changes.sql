with found as (
    select
        account_id,
        case stream
            when 'income' then if(has_stopped, 'income_stopped', null)
            when 'activity' then if(has_stopped, 'went_quiet', 'came_back')
            else stream || if(has_stopped, '_ended', '_began')
        end as signal,
        months,
        value_before,
        value_now
    from {{ ref('pauses') }}
    union all
    select
        account_id,
        if(has_fallen, 'income_fell', 'income_rose') as signal,
        months,
        value_before,
        value_now
    from {{ ref('income_shifts') }}
    union all
    select
        account_id,
        signal,
        months,
        value_before,
        value_now
    from {{ ref('balance_changes') }}
    union all
    select
        account_id,
        'closed' as signal,
        date_diff('month', closed_date, {{ dated('as_of_date') }}) + 1 as months,
        null as value_before,
        null as value_now
    from {{ ref('observed_accounts') }}
    where months <= 6
)

select
    found.account_id,
    found.signal,
    signals.is_adverse,
    (as_of.last_month - to_months(found.months::int - 1))::date as since_month,
    round(found.value_before, 2) as value_before,
    round(found.value_now, 2) as value_now,
    format(
        signals.sentence,
        strftime(since_month, '%B %Y'),
        round(coalesce(found.value_before, 0))::bigint,
        round(coalesce(found.value_now, 0))::bigint
    ) as description
from found
inner join {{ ref('signals') }} as signals on found.signal = signals.signal
cross join {{ ref('as_of') }} as as_of
