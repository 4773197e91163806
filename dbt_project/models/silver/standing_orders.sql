with typed as (
    {{ typed('order') }}
),

from_file as (
    select
        order_id,
        account_id,
        bank_to as counterparty_bank,
        account_to as counterparty_account,
        amount,
        coalesce(k_symbol, 'unspecified') as purpose,
        source_row,
        unreadable_columns
    from typed
)

{{ with_stored_rows('standing_orders', 'order_id') }}
