select
    coverage.as_of_date,
    coverage.is_cut,
    coverage.history_from,
    if(coverage.is_correction, coverage.first_date, null) as corrected_from,
    date_trunc('month', coverage.as_of_date)::date as last_month,
    coalesce((last_month - to_months(run.window_months - 1))::date, date '0001-01-01') as window_start,
    (last_month - to_months({{ var('recent_months') }} - 1))::date as first_recent_month,
    -- A month that ends on a weekend or a holiday has no transactions on its last days.
    coverage.as_of_date >= last_day(coverage.as_of_date) - 3 as is_month_over
from {{ ref('coverage') }} as coverage
cross join {{ source('run', 'options') }} as run
-- So that it waits for the checks of the transactions.
-- depends_on: {{ ref('transactions') }}
