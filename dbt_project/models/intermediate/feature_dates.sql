{{ config(materialized='view') }}

select
    0 as years_ago,
    as_of_date as feature_date,
    window_start
from {{ ref('as_of') }}
union all
select
    1 as years_ago,
    last_day(last_month - interval 1 year) as feature_date,
    (window_start - interval 1 year)::date as window_start
from {{ ref('as_of') }}
