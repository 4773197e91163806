{{ config(meta={'dagster': {'ref': {'name': 'transactions'}}}) }}
-- depends_on: {{ ref('transactions') }}

with layout as (
    select * from {{ ref('trans_layout') }}
),

-- A sign against the type is a reversal only if nothing speaks against that. Otherwise it is a typing mistake.
doubtful as (
    select entries.*
    from {{ ref('entries') }} as entries
    cross join layout
    cross join {{ ref('coverage') }} as coverage
    left join {{ ref('reversals') }} as reversals
        on entries.account_id = reversals.account_id and entries.transaction_id = reversals.reversal_id
    left join {{ ref('reconciliation') }} as accounts on entries.account_id = accounts.account_id
    where
        entries.has_contrary_sign and not layout.has_negative_inflows and (
            if(layout.has_balance, accounts.is_off, not layout.is_signed)
            -- What it cancels may be from before the history's start.
            or (reversals.reversal_id is not null and reversals.cancelled_id is null and coverage.is_ledger_whole)
        )
),

-- Without types, the operations show whether the signs are the right way round.
by_operation as (
    select avg((direction = if(operation in ('cash_deposit', 'incoming_transfer'), 'inflow', 'outflow'))::int) as fit
    from {{ ref('entries') }}
    where operation not in ('other', 'reversal', 'opening_balance') and (select not layout.has_type from layout)
)

select {{ problem(
    'trans', 'source_row', 'amount', 'amount::double',
    "if(layout.is_signed, 'has a sign against its type', 'is negative') || ', and is no reversal by the other entries'",
    sentence('Correct the sign or the type. If it is a reversal, mark it with the operation "reversal".')) }}
from doubtful
cross join layout
union all
select {{ problem(
    'trans', 'null', none, "'the amounts'",
    "case when layout.has_type then 'have signs that contradict their types: most credits are negative'
        when layout.is_signed then 'have signs that contradict their operations'
        else 'have no signs, and there is no column type to tell credits from debits' end",
    "if(layout.has_type or layout.is_signed, 'Write credits as positive, and debits as negative or without a sign.',
        e'Add the column, or give its header in berka.toml:\\n[tables.trans.columns]\\ntype = \"?\"')") }}
from layout
cross join by_operation
where layout.has_negative_inflows or not (layout.has_type or layout.is_signed) or by_operation.fit < 0.5
