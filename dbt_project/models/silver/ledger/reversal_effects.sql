with recursive pairs as (
    select
        *,
        (account_id, reversal_id) as pair
    from {{ ref('reversals') }}
    where cancelled_id is not null
),

spanned as materialized (
    select
        pairs.pair,
        pairs.account_id,
        pairs.reversal_id,
        pairs.cancelled_id,
        pairs.cancelled_date,
        ledger.transaction_id,
        ledger.transaction_date,
        ledger.balance,
        {{ signed_amount('ledger') }} as change
    from {{ ref('ledger') }} as ledger
    inner join pairs
        on
            ledger.account_id = pairs.account_id
            and ledger.transaction_date between pairs.cancelled_date and pairs.reversal_date
),

-- Within a day only the balances show the order: an entry follows the one whose balance it starts from.
followers as (
    select
        pair,
        transaction_id = reversal_id as follows_reversal,
        transaction_id,
        transaction_date,
        balance
    from spanned
    where transaction_id in (cancelled_id, reversal_id)
    union distinct
    select
        followers.pair,
        followers.follows_reversal,
        spanned.transaction_id,
        spanned.transaction_date,
        spanned.balance
    from followers
    inner join spanned
        on
            followers.pair = spanned.pair and followers.transaction_date = spanned.transaction_date
            and abs(spanned.balance - spanned.change - followers.balance) <= 1
),

placed as (
    select
        spanned.pair,
        spanned.cancelled_id,
        spanned.transaction_id,
        (spanned.transaction_date > spanned.cancelled_date or count(followers.pair) > 0)
        and bool_or(followers.follows_reversal) is not true as is_between
    from spanned
    left join followers
        on spanned.pair = followers.pair and spanned.transaction_id = followers.transaction_id
    group by
        spanned.pair, spanned.cancelled_id, spanned.cancelled_date, spanned.transaction_id,
        spanned.transaction_date
)

select
    cancelled.account_id,
    placed.transaction_id,
    bool_or(placed.transaction_id = placed.cancelled_id) as is_cancelled,
    sum(if(placed.is_between, cancelled.change, 0))::decimal(18, 4) as excess_balance
from placed
inner join spanned as cancelled
    on placed.pair = cancelled.pair and placed.cancelled_id = cancelled.transaction_id
group by cancelled.account_id, placed.transaction_id
