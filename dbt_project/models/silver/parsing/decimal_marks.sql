with votes as (
    select
        table_name,
        column_name,
        sum(for_a_point) as vote
    from {{ ref('number_votes') }}
    group by all
)

select
    votes.table_name,
    votes.column_name,
    {{ decimal_mark('votes.vote', 'sum(votes.vote) over (partition by votes.table_name)', 'files.decimal_mark') }}
        as mark
from votes
inner join {{ source('run', 'files') }} as files on votes.table_name = files.table_name
