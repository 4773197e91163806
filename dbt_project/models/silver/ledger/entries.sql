with typed as (
    {{ typed('trans') }}
),

marked as (
    select
        typed.*,
        layout.*,
        'opening_balance' in (typed.type, typed.operation, typed.k_symbol) is true as is_opening,
        'reversal' in (typed.type, typed.operation, typed.k_symbol, typed.reversal) is true as has_reversal_code,
        case typed.type when 'inflow' then 1 when 'outflow' then -1 end as type_sign
    from typed
    cross join {{ ref('trans_layout') }} as layout
),

signed as (
    select
        *,
        if(not is_signed and type_sign = -1, -amount, amount) as change,
        (sign(change) = -type_sign and not has_reversal_code and not is_opening) is true as has_contrary_sign,
        -- A file may leave out the type and the balance, but not in some rows only.
        case
            when (has_type and type is null) or (has_balance and balance is null) or unreadable_columns is not null
                then list_distinct(string_split(concat_ws(
                    ',',
                    unreadable_columns,
                    if(has_type and type is null and not is_opening, 'type', null),
                    if(has_balance and balance is null and not is_opening, 'balance', null)
                ), ','))
        end as unreadable
    from marked
)

select
    trans_id as transaction_id,
    account_id,
    date as transaction_date,
    case
        when change != 0 then if(change > 0, 'inflow', 'outflow')
        when type_sign is not null then type
        -- An amount of zero has no sign.
        when operation in ('cash_deposit', 'incoming_transfer') or k_symbol = 'interest' then 'inflow'
        else 'outflow'
    end as direction,
    operation,
    coalesce(k_symbol, 'unspecified') as purpose,
    abs(amount) as amount,
    balance,
    upper(nfc_normalize(bank)) as counterparty_bank,
    account as counterparty_account,
    has_reversal_code or has_contrary_sign as is_reversal,
    has_contrary_sign,
    is_opening,
    source_row,
    -- An opening row is no transaction. It needs no id, and no amount beside a balance.
    case
        when unreadable is not null then nullif(array_to_string(list_filter(
            unreadable,
            lambda c: not (is_opening and (c = 'trans_id' or (c = 'amount' and balance is not null)))
        ), ','), '')
    end as unreadable_columns
from signed
