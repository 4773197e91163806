{% test has_every_account(model) %}
with due as (
    select account_id from {{ ref('accounts') }} where opened_date <= (select as_of_date from {{ ref('as_of') }})
)

select {{ problem(
    model.name, 'null', 'account_id', 'coalesce(due.account_id, gold.account_id)',
    "if(gold.account_id is null, 'is an account in silver that is missing here', 'is no account in silver')",
    sentence('The model must keep exactly the accounts that were opened by the as-of date.')) }}
from due
full join {{ model }} as gold on due.account_id = gold.account_id
where due.account_id is null or gold.account_id is null
{% endtest %}
