with months as (
    {{ months_in_window() }}
),

totals as (
    select
        account_id,
        years_ago,
        sum(transactions)::bigint as n,
        sum(overdrawn) as overdrawn,
        sum(balance_total) as total,
        sum(balance_squares) as total_of_squares,
        min(lowest_balance) as lowest,
        max(highest_balance) as highest,
        arg_max(closing_balance, month) as latest
    from months
    group by account_id, years_ago
),

-- Measured from the minimum, so that the final subtraction does not cancel.
spreads as (
    select
        *,
        (total - n * lowest::decimal(38, 4))::double as excess,
        (total_of_squares - lowest * (2 * total - n * lowest::decimal(38, 4)))::double as squares
    from totals
)

select
    account_id,
    years_ago,
    total::double / n as average_balance,
    sqrt(greatest(squares - excess * excess / n, 0) / nullif(n - 1, 0)) as balance_std,
    lowest::double as minimum_balance,
    highest::double as maximum_balance,
    latest::double as latest_balance,
    (highest - lowest)::double as balance_range,
    overdrawn / n as negative_balance_share
from spreads
