with votes as (
    {{ text_id_votes() }}
),

home as (
    select * from {{ source('history', 'summary') }}
)

-- A home keeps the types of its first release, so that ids compare from one release to the next.
select distinct votes.table_name
from votes
cross join home
where if(home.has_release, list_contains(home.text_ids, votes.table_name), votes.is_text)
