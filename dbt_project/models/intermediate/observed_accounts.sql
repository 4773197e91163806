{{ config(materialized='view') }}

select * exclude (years_ago) from {{ ref('observations') }} -- noqa: AM04
where years_ago = 0
