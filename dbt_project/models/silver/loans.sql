with typed as (
    {{ typed('loan') }}
),

from_file as (
    select
        loan_id,
        account_id,
        date as granted_date,
        amount,
        duration as duration_months,
        payments as monthly_payment,
        status as loan_status,
        source_row,
        unreadable_columns
    from typed
)

{{ with_stored_rows('loans', 'loan_id') }}
