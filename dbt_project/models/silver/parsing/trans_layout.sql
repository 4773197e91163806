with by_type as (
    select
        type,
        count(*) as n,
        count(*) filter (
            where contains(amount, '-') or contains(amount, '(') or contains(amount, '−')
        ) as negatives
    from {{ ref('trans') }}
    group by type
),

directions as (
    select
        by_type.*,
        codes.reading,
        codes.is_given
    from by_type
    left join {{ ref('code_readings') }} as codes
        on codes.table_name = 'trans' and codes.column_name = 'type' and by_type.type = codes.written
)

select
    coalesce(bool_or(is_given and coalesce(reading, '') not in ('reversal', 'opening_balance')), false) as has_type,
    exists(
        select 1 from {{ ref('trans') }} as file
        where {{ to_text('file.balance') }} is not null
    ) as has_balance,
    if(has_type, sum(2 * negatives - n) filter (where reading = 'outflow') > 0, sum(negatives) > 0) is true
        as is_signed,
    sum(2 * negatives - n) filter (where reading = 'inflow') > 0 is true as has_negative_inflows
from directions
