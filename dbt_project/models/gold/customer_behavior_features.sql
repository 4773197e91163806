select * exclude (years_ago) from {{ ref('dated_features') }} -- noqa: AM04
where years_ago = 0
