select
    entries.account_id,
    entries.source_row,
    (
        accounts.first_balance + sum({{ signed_amount('entries') }}) over (
            partition by entries.account_id
            order by entries.transaction_date, {{ id_order('entries.transaction_id') }}
            rows unbounded preceding
        )
    )::decimal(18, 4) as balance
from {{ ref('entries') }} as entries
inner join {{ ref('reconciliation') }} as accounts on entries.account_id = accounts.account_id
inner join {{ ref('trans_layout') }} as layout on not layout.has_balance
where not entries.is_opening
