with typed as (
    {{ typed('card') }}
)

select
    card_id,
    disp_id as disposition_id,
    type as card_type,
    issued as issued_date,
    source_row,
    unreadable_columns
from typed
