with votes as (
    {{ decimal_mark_votes() }}
)

select
    votes.table_name,
    votes.column_name,
    {{ decimal_mark('votes.vote', 'sum(votes.vote) over (partition by votes.table_name)', 'files.decimal_mark') }}
        as mark
from votes
inner join {{ source('run', 'files') }} as files on votes.table_name = files.table_name
