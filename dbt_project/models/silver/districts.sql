with typed as (
    {{ typed('district') }}
),

from_file as (
    select
        a1 as district_id,
        a2 as district,
        a3 as region,
        a4 as inhabitants,
        a5 as municipalities_under_500,
        a6 as municipalities_under_2000,
        a7 as municipalities_under_10000,
        a8 as municipalities_larger,
        a9 as cities,
        a10 as urban_percent,
        a11 as average_salary,
        a12 as unemployment_percent_1995,
        a13 as unemployment_percent_1996,
        a14 as entrepreneurs_per_1000,
        a15 as crimes_1995,
        a16 as crimes_1996,
        source_row,
        unreadable_columns
    from typed
)

{{ with_stored_rows('districts', 'district_id', link='district_id') }}
