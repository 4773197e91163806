with texts as (
    {{ distinct_texts('code') }}
),

spellings as (
    select
        *,
        1 as priority
    from {{ source('run', 'own_codes') }}
    union all
    select
        field,
        unnest([code, meaning]) as code,
        meaning,
        unnest([2, 3]) as priority
    from {{ ref('codes') }}
),

meanings as (
    select
        field,
        {{ code_key('code') }} as code_key,
        arg_min(meaning, priority) as meaning
    from spellings
    group by all
)

select
    texts.table_name,
    texts.column_name,
    texts.written,
    meanings.meaning as reading,
    {{ to_text('texts.written') }} is not null as is_given
from texts
left join meanings on texts.field = meanings.field and {{ code_key('texts.written') }} = meanings.code_key
