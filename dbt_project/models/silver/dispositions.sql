with typed as (
    {{ typed('disp') }}
),

from_file as (
    select
        disp_id as disposition_id,
        client_id,
        account_id,
        type as client_role,
        source_row,
        unreadable_columns
    from typed
)

{{ with_stored_rows('dispositions', 'disposition_id') }}
