with typed as (
    {{ typed('account') }}
)

select
    account_id,
    district_id,
    frequency as statement_frequency,
    date as opened_date,
    source_row,
    unreadable_columns
from typed
