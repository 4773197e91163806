with operations as (
    select distinct meaning as operation
    from {{ ref('codes') }}
    where field = 'operation' and meaning not in ('reversal', 'opening_balance')
    union all
    select null as operation
),

purposes as (
    select distinct meaning as purpose
    from {{ ref('codes') }}
    where field = 'purpose' and meaning not in ('reversal', 'opening_balance')
)

select
    operations.operation,
    purposes.purpose,
    1::hugeint << (row_number() over (order by operations.operation, purposes.purpose) - 1) as kind_bit,
    purposes.purpose not in ('interest', 'penalty_interest', 'statement_fee') as is_by_customer
from operations
cross join purposes
