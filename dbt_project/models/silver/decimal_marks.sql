with votes as (
    {{ decimal_mark_votes() }}
),

-- A column such as 78,936 says nothing by itself, but the rest of its file usually does.
leanings as (
    select
        table_name,
        column_name,
        coalesce(nullif(vote, 0), sum(vote) over (partition by table_name)) as leaning
    from votes
)

select
    leanings.table_name,
    leanings.column_name,
    case when leanings.leaning > 0 then '.' when leanings.leaning < 0 then ',' else files.decimal_mark end as mark
from leanings
inner join {{ source('run', 'files') }} as files on leanings.table_name = files.table_name
