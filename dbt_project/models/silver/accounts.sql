with typed as (
    {{ typed('account') }}
),

from_file as (
    select
        account_id,
        district_id,
        frequency as statement_frequency,
        date as opened_date,
        closed_date,
        source_row,
        unreadable_columns
    from typed
)

{{ with_stored_rows('accounts', 'account_id') }}
