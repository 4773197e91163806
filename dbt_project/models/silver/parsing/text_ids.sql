-- A table's own key tells. For a table that is absent, the columns that refer to it do.
with votes as (
    select
        votes.id_of as table_name,
        votes.is_text
    from {{ ref('number_votes') }} as votes
    inner join {{ source('run', 'files') }} as files on votes.id_of = files.table_name
    where votes.id_of = votes.table_name or files.file_name is null
),

home as (
    select * from {{ source('history', 'summary') }}
)

-- A home keeps the types of its first release, so that ids compare from one release to the next.
select distinct votes.table_name
from votes
cross join home
where if(home.has_release, list_contains(home.text_ids, votes.table_name), votes.is_text)
