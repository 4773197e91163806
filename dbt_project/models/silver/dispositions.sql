with typed as (
    {{ typed('disp') }}
)

select
    disp_id as disposition_id,
    client_id,
    account_id,
    type as client_role,
    source_row,
    unreadable_columns
from typed
