{# Plain Jinja, without dbt's own functions: the sensor renders these too, to put waiting extracts in order. #}

{%- macro time_pattern() -%}
    [ T]+(\d\d?):(\d\d)(?::\d\d(?:[.,]\d+)?)? ?([AaPp][Mm])? ?(Z|UTC|[-+]\d\d(?::?\d\d)?)?["\s]*$
{%- endmacro %}


{% macro without_time(text) -%}
    regexp_replace({{ text }}, '{{ time_pattern() }}', '')
{%- endmacro %}


{#
  A date without the part of its time that cannot change the day, so that there are few different texts to read. A time
  stays, to the minute, if it has a zone or is late in the evening, as midnight in Europe is in UTC.
#}
{% macro date_key(text) -%}
    case
        when strlen({{ text }}) <= 10 then {{ text }}
        when regexp_matches({{ text }}, ':\d\d([.,]\d+)? ?([AaPp][Mm])? ?(Z|UTC|[-+]\d\d(:?\d\d)?)["\s]*$|[ T]2[123]:\d\d')
            then regexp_replace({{ text }}, '{{ time_pattern() }}', ' \1:\2\3\4')
        else {{ without_time(text) }}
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
  Marks the texts that are moments, whose day depends on the time zone: those with a zone, unless the whole column is at
  midnight, and those without one if much of the column is at full hours late in the evening.
#}
{% macro moments(texts) -%}
    with times as (
        select
            *,
            regexp_extract(written, '{{ time_pattern() }}', ['hour', 'minute', 'half', 'zone']) as clock,
            try_cast(clock['hour'] as int) as written_hour,
            60 * if(clock['half'] = '', written_hour, written_hour % 12 + 12 * (clock['half'] ilike 'pm')::int)
                + try_cast(clock['minute'] as int) as minutes,
            coalesce(try_cast(clock['zone'][1] || '1' as int), 0) * (
                60 * coalesce(try_cast(clock['zone'][2:3] as int), 0)
                + coalesce(try_cast(replace(clock['zone'], ':', '')[4:5] as int), 0)
            ) as zone_minutes
        from {{ texts }}
    )

    select
        *,
        to_minutes(minutes - zone_minutes) as utc_time,
        zone_minutes = 0 as is_utc,
        minutes is not null and if(
            clock['zone'] != '',
            max(minutes) over by_column > 0,
            sum(if(minutes % 60 = 0, row_count, 0)) over by_column > 0.3 * sum(row_count) over by_column
        ) as is_moment
    from times
    window by_column as (partition by table_name, column_name)
{%- endmacro %}


{#
  Reads each column of `texts` (table_name, column_name, written, row_count, date_order, timezone) in the one format
  that fits most of its rows. Where two formats fit equally well and disagree, the reading is NULL and marked ambiguous.
#}
{% macro read_dates(texts, formats) -%}
    with cleaned as (
        select *, {{ six_digits("trim(" ~ without_time('written') ~ ", ' \"' || chr(9) || chr(160))") }} as clean,
            regexp_replace(clean, '\d', '1', 'g') as shape
        from ({{ moments(texts) }})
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
            )) as written_day,
            case
                when is_moment and timezone is not null
                    then timezone(timezone, timezone('UTC', written_day + utc_time))::date
                else written_day
            end as reading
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
        bool_or(is_moment and is_utc and timezone is null) as needs_timezone,
        case when count(distinct reading) = 1 and count(reading) = any_value(rivals) and not needs_timezone
            then any_value(reading)
        end as reading,
        count(distinct reading) > 1 as is_ambiguous,
        bool_and(length(year_text) = 4) as has_century
    from candidates
    inner join (select *, count(*) over (partition by table_name, column_name) as rivals from best_formats)
        using (table_name, column_name, format)
    group by table_name, column_name, written
{%- endmacro %}
