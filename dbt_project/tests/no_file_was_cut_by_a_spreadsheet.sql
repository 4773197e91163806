{{ config(meta={'dagster': {'ref': {'name': 'transactions'}}}) }}
-- depends_on: {{ ref('transactions') }}

-- A sheet holds 1,048,576 rows. A date to cut at is a remedy only if the lost rows were the latest ones.
with ending as (
    select arg_max(transaction_date, source_row) = max(transaction_date) as is_latest
    from {{ ref('entries') }}
    where (
        select bool_or(files.fills_a_sheet) from {{ source('run', 'parts') }} as files
        where files.table_name = 'trans'
    )
)

select
    files.table_name,
    files.part * {{ var('rows_per_part') }} as source_row,
    null::varchar as column_name,
    format('{:,} data rows', files.row_count) as value,
    'fill a sheet exactly, so a spreadsheet has cut this file off' as problem,
    'Export it again without a spreadsheet'
    || if(files.table_name = 'trans' and ending.is_latest, ', or cut it with the partition NAME@DATE', '')
    || '. If it really is whole, set whole = true under [tables.' || files.table_name || '] in berka.toml.' as remedy
from {{ source('run', 'parts') }} as files
cross join ending
where
    files.fills_a_sheet
    and not (files.table_name = 'trans' and ending.is_latest and {{ option('cut_date') }} is not null)
