{#
  Conversions of one text value. Each gives NULL for what it cannot read, and tries the common case first.
  Plain Jinja, without dbt's own functions: `berka assess` and `berka score` read numbers with these too.
#}

{% macro to_text(text) -%}
    case
        when {{ text }} = '' then null
        when upper({{ stripped(text) }}) not in ('', '\N', 'NULL', 'NA', 'N/A', 'NAN', 'NONE', '<NA>', '?')
            then {{ stripped(text) }}
    end
{%- endmacro %}


{% macro stripped(text) -%}
    {#- `trim` with a list of characters is slow, and nearly every value begins and ends with a visible one.
        Some exports put quotes around a value twice, or a space between a quote and the delimiter. -#}
    case
        when ascii({{ text }}) between 35 and 126 and not {{ text }} like '% ' and strlen({{ text }}) = length({{ text }})
            and not suffix({{ text }}, chr(9)) then {{ text }}
        else trim({{ text }}, ' "' || chr(9) || chr(160))
    end
{%- endmacro %}


{# What a spreadsheet shows where it has no value: #REF!, #N/A, #### and their translations. It is never a blank. #}
{% macro is_error(text) -%}
    regexp_full_match({{ text }}, '\s*(#\p{Lu}[\p{Lu}/0_ ]*[!?]|#N/?[ADV]|#\p{Lu}+_[\p{Lu}_]+|#{3,}|Err:\d{3})\s*')
{%- endmacro %}


{% macro to_name(text) -%}
    case when {{ text }} != '' and not {{ is_error(text) }} then {{ to_text(text) }} end
{%- endmacro %}


{% macro code_key(text) -%}
    upper(strip_accents(regexp_replace({{ to_text(text) }}, '[\s_\x{a0}]+', ' ', 'g')))
{%- endmacro %}


{# A number without its currency or percent sign, and with (1), 1- and −1 all written -1. #}
{% macro bare_number(text) -%}
    regexp_replace(
        regexp_replace(
            replace({{ text }}, '−', '-'), '^["\s\x{a0}]+|[\s\x{a0}]*([$€£%]|Kč|CZK|EUR|USD)[\s\x{a0}]*|["\s\x{a0}]+$', '', 'g'
        ),
        '^\((.+)\)$|^(.+)-$', '-\1\2'
    )
{%- endmacro %}


{# Is it a number with this decimal mark, and the other mark, a space or an apostrophe between its thousands? #}
{% macro is_number(text, mark, whole=false) -%}
    {%- set gap = "[" ~ (',' if mark == '.' else '.') ~ " ''’\\x{a0}\\x{202f}]" -%}
    regexp_full_match(
        {{ bare_number(text) }},
        '[-+]?(\d*|[1-9]\d{0,2}({{ gap }}\d{2,3})*{{ gap }}\d{3})([{{ mark }}]{{ '0' if whole else '\\d' }}+)?([eE][-+]?\d+)?'
    )
{%- endmacro %}


{% macro is_number_with_either_mark(text) -%}
    (regexp_matches({{ text }}, '\d') and ({{ is_number(text, '.') }} or {{ is_number(text, ',') }}))
{%- endmacro %}


{# +1 if the value makes sense only with a decimal point, -1 if only with a decimal comma, else 0. #}
{% macro decimal_mark_vote(text, whole=false) -%}
    case
        when not contains({{ text }}, '.') and not contains({{ text }}, ',') then 0
        when strlen({{ text }}) - instr({{ text }}, '.') in (1, 2) and not contains({{ text }}, ',')
            and ascii({{ text }}) between ascii('-') and ascii('9') then 1
        when {{ text }} not like '%.___' and try_cast({{ text }} as double) is not null
            and not suffix({{ text }}, ' ') and not contains({{ text }}, '_') then 1
        else {{ is_number(text, '.', whole) }}::int - {{ is_number(text, ',', whole) }}::int
    end
{%- endmacro %}


{# A column such as 78,936 says nothing by itself, but the rest of its file usually does. #}
{% macro decimal_mark(column_votes, file_votes, fallback) -%}
    case sign(coalesce(nullif({{ column_votes }}, 0), {{ file_votes }})) when 1 then '.' when -1 then ',' else {{ fallback }} end
{%- endmacro %}


{# `mark` is the column's decimal mark. If that is unknown, a value with a point or a comma is not read. #}
{% macro to_number(text, mark, type='decimal(18, 4)') -%}
    {#- Outside a CASE, DuckDB runs the repeated patterns of the second reading on every row, which is 25 times slower. #}
    case when {{ text }} is not null then coalesce(
        {#- A cast alone would read 2021_03 as 202103. #}
        case when ({{ mark }} = '.' or not contains({{ text }}, '.')) and not contains({{ text }}, '_')
            then try_cast({{ text }} as {{ type }})
        end,
        try_cast(
            case
                when {{ mark }} = ',' and {{ is_number(text, ',') }}
                    then regexp_replace(translate({{ bare_number(text) }}, ',.', '.'), '[^-\d.eE]', '', 'g')
                when ({{ mark }} = '.' or not regexp_matches({{ text }}, '[.,]')) and {{ is_number(text, '.') }}
                    then regexp_replace({{ bare_number(text) }}, '[^-\d.eE]', '', 'g')
            end as {{ type }}
        )
    ) end
{%- endmacro %}


{# A cast alone would round 1.6 to 2, and would take an id that a spreadsheet has shortened to 6.2E+07. #}
{% macro to_integer(text, mark) -%}
    {%- set number = to_number(text, mark, 'decimal(28, 9)') -%}
    case
        when try_cast({{ text }} as bigint)::varchar = {{ text }} then try_cast({{ text }} as bigint)
        when {{ is_shortened(text) }} then null
        when {{ number }} % 1 = 0 then try_cast({{ number }} as bigint)
    end
{%- endmacro %}


{# An id that is no attempt at a whole number, or is too long for one. 1.6 and 6.2E+07 are damaged numbers instead. #}
{% macro is_text_id(text) -%}
    case
        when try_cast({{ text }} as bigint) is not null then contains({{ text }}, '_')
        when {{ to_name(text) }} is null then false
        else not {{ is_number_with_either_mark(text) }} or regexp_matches(replace({{ text }}, ' ', ''), '\d{19}')
    end
{%- endmacro %}

{# An IBAN is the same with or without the spaces that it is printed with. #}
{% macro to_text_id(text) -%}
    case
        when regexp_full_match({{ text }}, '\s*[A-Za-z]{2}\d\d[A-Za-z\d \x{a0}]{11,}')
            then upper(regexp_replace({{ text }}, '[\s\x{a0}]', '', 'g'))
        when not {{ is_shortened(text) }} then {{ to_name(text) }}
    end
{%- endmacro %}

{% macro is_shortened(text) -%}
    regexp_matches({{ text }}, '\d[.,]\d+E\+\d')
{%- endmacro %}


{# Account numbers are only compared with each other, so any text will do, but 1,234.0 and 1234 are the same. #}
{% macro to_account_number(text) -%}
    case
        when {{ text }} = '' then null
        when try_cast({{ text }} as bigint)::varchar = {{ text }} then {{ text }}
        when not ({{ is_shortened(text) }} or {{ is_error(text) }})
            then regexp_replace({{ to_text(text) }}, '[.,]0{1,2}$|[.,\s\x{a0}\x{202f}]', '', 'g')
    end
{%- endmacro %}


{# YYMMDD, with 50 added to the month for a woman. The century is settled later, from the client's first account. #}
{% macro to_birth(text) -%}
    {%- set digits = six_digits(to_text(text)) -%}
    {%- set month = 'try_cast((' ~ digits ~ ')[3:4] as int)' -%}
    {%- set born = 'try(make_date(' ~ latest_year('try_cast((' ~ digits ~ ')[1:2] as int)') ~ ', ' ~ month ~ ' % 50, try_cast((' ~ digits ~ ')[5:6] as int)))' -%}
    case when regexp_full_match({{ digits }}, '\d{6}') and {{ born }} is not null
        then {'date': {{ born }}, 'gender': if({{ month }} > 50, 'female', 'male')}
    end
{%- endmacro %}
