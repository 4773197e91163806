-- From bronze, so that a problem in accounts does not keep those of the transactions from being reported.
with listed as (
    select
        account_id,
        min(date) as opened_date,
        min(closed_date) as closed_date
    from ({{ typed('account', only=['account_id', 'date', 'closed_date']) }})
    group by account_id
),

known as (
    select * from {{ stored('accounts', 'listed') }}
)

select
    coalesce(listed.account_id, known.account_id) as account_id,
    coalesce(listed.opened_date, known.opened_date) as opened_date,
    listed.account_id is not null as is_listed,
    known.account_id is not null as is_known,
    listed.account_id is null and known.closed_date is not null and known.opened_date <= home.last_date as has_left
from listed
full join known on listed.account_id = known.account_id
cross join {{ source('history', 'summary') }} as home
