with known as not materialized (
    select
        *,
        concat_ws('|', direction, coalesce(operation, ''), purpose, counterparty_account) as kind
    from {{ ref('ledger') }}
    where transaction_date <= {{ covered('as_of_date') }}
),

reversing as (
    select
        *,
        true as is_reversal
    from {{ ref('reversing_entries') }}
),

candidates as materialized (
    select
        known.*,
        reversing.transaction_id as reversal_id,
        coalesce(known.operation, '') = coalesce(reversing.operation, '') as has_same_operation,
        has_same_operation and known.purpose = reversing.purpose
        and coalesce(known.counterparty_account, '') = coalesce(reversing.counterparty_account, '') as has_same_codes
    from known
    inner join reversing
        on
            known.account_id = reversing.account_id and known.amount = reversing.amount
            and known.direction != reversing.direction and known.transaction_date <= reversing.transaction_date
    where not known.is_reversal
),

-- A reversal may repeat the codes of its entry, and is then for one of that kind. Otherwise the latest is meant.
kinds as (
    select
        account_id,
        reversal_id,
        arg_max(kind, (has_same_codes, has_same_operation, transaction_date, {{ id_order('transaction_id') }})) as kind
    from candidates
    group by account_id, reversal_id
),

events as (
    select distinct
        transaction_id,
        account_id,
        transaction_date,
        amount,
        is_reversal,
        kind
    from candidates
    union all by name
    select
        reversing.transaction_id,
        reversing.account_id,
        reversing.transaction_date,
        reversing.amount,
        reversing.is_reversal,
        kinds.kind
    from reversing
    left join kinds on reversing.account_id = kinds.account_id and reversing.transaction_id = kinds.reversal_id
),

-- Like brackets: an entry opens one, and a reversal closes the latest that is still open, which has the same depth.
depths as (
    select
        *,
        row_number() over in_order as place,
        sum(if(is_reversal, -1, 1)) over in_order + is_reversal::int as depth
    from events
    window in_order as (
        partition by account_id, amount, kind
        order by transaction_date, is_reversal, {{ id_order('transaction_id') }}
        rows unbounded preceding
    )
)

select
    account_id,
    transaction_id as reversal_id,
    transaction_date as reversal_date,
    lag(transaction_id) over at_one_depth as cancelled_id,
    lag(transaction_date) over at_one_depth as cancelled_date
from depths
window at_one_depth as (partition by account_id, amount, kind, depth order by place)
qualify is_reversal
