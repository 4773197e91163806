with latest as (
    select max(transaction_date) as last_transaction_date
    from {{ ref('transactions') }}
)

select
    coalesce(run.cut_date, latest.last_transaction_date) as as_of_date,
    coalesce(run.cut_date < latest.last_transaction_date, false) as is_cut
from latest
cross join {{ source('run', 'options') }} as run
