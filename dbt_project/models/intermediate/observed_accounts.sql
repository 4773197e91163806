{{ config(materialized='view') }}

select * exclude (years_ago) from {{ ref('observations') }}
where years_ago = 0
