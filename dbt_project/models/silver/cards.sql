with typed as (
    {{ typed('card') }}
),

from_file as (
    select
        card_id,
        disp_id as disposition_id,
        type as card_type,
        issued as issued_date,
        source_row,
        unreadable_columns
    from typed
)

{{ with_stored_rows('cards', 'card_id', link='disposition_id', through='dispositions') }}
