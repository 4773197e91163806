{%- set measures = ['income', 'salary', 'pension', 'customer_transactions', 'closing_balance', 'lowest_balance'] %}

with gathered as (
    select
        account_id,
        list_reverse_sort(list(struct_pack(month, {{ measures | join(', ') }}))) as months
    from {{ ref('account_months') }}
    where account_id in (
        select accounts.account_id from {{ ref('observed_accounts') }} as accounts
        where accounts.closed_date is null
    )
    group by account_id
)

select
    account_id,
    {%- for measure in measures %}
    list_transform(months, lambda m: struct_extract(m, '{{ measure }}')::double) as {{ measure }}{{ ',' if not loop.last }}
    {%- endfor %}
from gathered
