-- By sorting, which spills to disk in an orderly way. median() spills tens of GB for 100 million transactions.
with middles as (
    select
        account_id,
        balance
    from {{ ref('transactions') }}
    where transaction_date between {{ dated('window_start') }} and {{ dated('as_of_date') }}
    window
        ranked as (
            partition by account_id order by balance rows between unbounded preceding and unbounded following
        )
    qualify abs(2 * row_number() over ranked - count(*) over ranked - 1) <= 1
)

select
    account_id,
    0 as years_ago,
    sum(balance)::double / count(*) as median_balance
from middles
group by account_id
