with typed as (
    {{ typed('client') }}
),

-- From bronze, so that a problem in accounts or dispositions does not keep this table's problems from being reported.
disp as (
    {{ typed('disp', only=['client_id', 'account_id']) }}
),

account as (
    {{ typed('account', only=['account_id', 'date']) }}
),

first_accounts as (
    select
        disp.client_id,
        min(account.date) as opened_date
    from disp
    inner join account on disp.account_id = account.account_id
    group by disp.client_id
),

centuries as (
    select coalesce(bool_and(has_century), false) as are_written
    from {{ ref('date_readings') }}
    where table_name = 'client'
),

births as (
    select
        typed.*,
        first_accounts.opened_date,
        coalesce(typed.birth_date, struct_extract(typed.birth_number, 'date')) as born,
        typed.birth_date is not null and centuries.are_written as has_century
    from typed
    cross join centuries
    left join first_accounts on typed.client_id = first_accounts.client_id
),

from_file as (
    select
        client_id,
        coalesce(gender, struct_extract(birth_number, 'gender')) as gender,
        -- Nobody opens an account before they are born: a year of two digits then lies in the century before.
        if(not has_century and born > opened_date, (born - interval 100 year)::date, born) as birth_date,
        district_id,
        source_row,
        unreadable_columns
    from births
)

{{ with_stored_rows('clients', 'client_id', link='client_id', through='dispositions') }}
