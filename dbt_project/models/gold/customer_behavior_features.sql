select * exclude (years_ago) from {{ ref('dated_features') }}
where years_ago = 0
