with as_of as (
    select * from {{ ref('as_of') }}
),

owners as (
    select
        dispositions.account_id,
        dispositions.client_id,
        clients.gender,
        clients.birth_date
    from {{ ref('dispositions') }} as dispositions
    left join {{ ref('clients') }} as clients on dispositions.client_id = clients.client_id
    where dispositions.client_role = 'owner'
),

-- A loan's status is that of the day of the extract, and is unknown at an earlier date.
latest_loans as (
    select
        loans.account_id,
        arg_max(if(as_of.is_cut, 'unknown', loans.loan_status), (loans.granted_date, loans.loan_id)) as loan_status
    from {{ ref('loans') }} as loans
    inner join as_of on loans.granted_date <= as_of.as_of_date
    group by loans.account_id
)

select
    accounts.account_id,
    owners.client_id,
    owners.gender,
    date_sub('year', owners.birth_date, as_of.as_of_date) as age,
    accounts.district_id,
    districts.district,
    districts.region,
    latest_loans.loan_status,
    accounts.opened_date,
    observed.closed_date,
    observed.transactions_to_date,
    observed.last_transaction_date,
    observed.last_customer_date,
    observed.is_dormant
from {{ ref('accounts') }} as accounts
inner join {{ ref('observed_accounts') }} as observed on accounts.account_id = observed.account_id
cross join as_of
left join owners on accounts.account_id = owners.account_id
left join {{ ref('districts') }} as districts on accounts.district_id = districts.district_id
left join latest_loans on accounts.account_id = latest_loans.account_id
