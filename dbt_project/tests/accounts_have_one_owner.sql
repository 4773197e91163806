{{ config(meta={'dagster': {'ref': {'name': 'dispositions'}}}) }}

with owners as (
    select
        account_id,
        count(*) filter (where client_role = 'owner') as n,
        count(unreadable_columns) as unreadable
    from {{ ref('dispositions') }}
    group by account_id
)

select {{ problem(
    'account', 'accounts.source_row', 'account_id', 'accounts.account_id',
    "if(owners.n > 1, 'has more than one owner in ', 'has no owner in ') || files.file_name",
    sentence('Each account needs exactly one disposition of type OWNER.')) }}
from {{ ref('accounts') }} as accounts
inner join {{ source('run', 'files') }} as files on files.table_name = 'disp' and files.file_name is not null
left join owners on accounts.account_id = owners.account_id
where
    accounts.account_id is not null and accounts.source_row is not null and coalesce(owners.unreadable, 0) = 0
    and (owners.n > 1 or (coalesce(owners.n, 0) = 0 and accounts.closed_date is null))
