{%- set measures = ['income', 'salary', 'pension', 'customer_transactions', 'closing_balance', 'lowest_balance'] %}

with gathered as (
    select
        account_months.account_id,
        list_reverse_sort(list(struct_pack(account_months.month, {{ measures | join(', ') }}))) as months
    from {{ ref('account_months') }} as account_months
    inner join {{ ref('observed_accounts') }} as accounts on account_months.account_id = accounts.account_id
    where accounts.closed_date is null
    group by account_months.account_id
)

select
    {% for measure in measures %}
        list_transform(months, lambda m: struct_extract(m, '{{ measure }}')::double) as {{ measure }},
    {% endfor %}
    account_id
from gathered
