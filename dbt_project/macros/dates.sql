{# Plain Jinja, without dbt's own functions: the sensor renders these too, to put waiting extracts in order. #}

{% macro without_time(text) -%}
    case
        when strlen({{ text }}) <= 10 then {{ text }}
        else regexp_replace({{ text }}, '[ T]+\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([AaPp][Mm])? ?(Z|UTC|[-+]\d\d(:?\d\d)?)?\s*$', '')
    end
{%- endmacro %}


{# A program that took YYMMDD for a number has dropped the zeros in front (2005) and may have added ".0". #}
{% macro six_digits(text) -%}
    regexp_replace(
        regexp_replace(regexp_replace({{ text }}, '^(\d{3,8})[.,]0+$', '\1'), '^(\d{3,5})$', '000\1#'),
        '^0*(\d{6})#$', '\1'
    )
{%- endmacro %}


{# The latest year that ends in these two digits and is not in the future. #}
{% macro latest_year(two_digits) -%}
    (year(current_date) - (year(current_date) - {{ two_digits }}) % 100)
{%- endmacro %}


{#
  Reads each column of `texts` (table_name, column_name, written, row_count, date_order) in the one format that fits
  most of its rows. Where two formats fit equally well and disagree, the reading is NULL and marked ambiguous.
#}
{% macro read_dates(texts, formats) -%}
    with cleaned as (
        select *, {{ six_digits("trim(written, ' ' || chr(9) || chr(160))") }} as clean,
            regexp_replace(clean, '\d', '1', 'g') as shape
        from {{ texts }}
    ),

    -- A pattern from a table is compiled anew for every row that it meets, so it meets each shape only once.
    fitting as materialized (
        from (select distinct shape from cleaned)
        inner join {{ formats }} on regexp_full_match(shape, pattern)
    ),

    matched as (
        select
            cleaned.*,
            format,
            parts,
            string_split(regexp_replace(clean, '^' || pattern || '$', '\1|\2|\3'), '|') as pieces,
            pieces[strpos(parts, 'y')] as year_text,
            pieces[strpos(parts, 'm')] as month_text,
            pieces[strpos(parts, 'd')] as day_text
        from cleaned
        inner join fitting using (shape)
    ),

    candidates as (
        select
            *,
            try(make_date(
                if(length(year_text) = 2, {{ latest_year('year_text::int') }}, year_text::int),
                coalesce(try_cast(month_text as int), month(try_strptime(month_text, '%b'))),
                day_text::int
            )) as reading
        from matched
    ),

    best_formats as (
        select table_name, column_name, format
        from candidates
        where reading is not null
        group by table_name, column_name, format, parts, date_order
        qualify rank() over (
            partition by table_name, column_name order by sum(row_count) desc, parts is distinct from date_order
        ) = 1
    )

    select
        table_name,
        column_name,
        written,
        case when count(distinct reading) = 1 and count(reading) = any_value(rivals) then any_value(reading) end as reading,
        count(distinct reading) > 1 as is_ambiguous,
        bool_and(length(year_text) = 4) as has_century
    from candidates
    inner join (select *, count(*) over (partition by table_name, column_name) as rivals from best_formats)
        using (table_name, column_name, format)
    group by all
{%- endmacro %}
