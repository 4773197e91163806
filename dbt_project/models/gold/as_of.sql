select
    as_of_date,
    is_cut,
    history_from,
    if(is_correction, first_date, null) as corrected_from
from {{ ref('coverage') }}
-- So that it waits for the checks of the transactions.
-- depends_on: {{ ref('transactions') }}
