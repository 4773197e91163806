{% test is_readable(model, table) %}
{%- set columns = var('tables')[table].columns %}
with failed as (
    select source_row, unnest(string_split(unreadable_columns, ',')) as column_name
    from {{ rows_of_file(model, table) }}
    where unreadable_columns is not null
),

kinds (column_name, kind, field, is_private) as (
    values (null, null, null, null)
    {%- for name, column in columns.items() %},
    ('{{ name }}', '{{ column.kind }}', '{{ column.field }}', {{ column.private | default(false) }})
    {%- endfor %}
),

cells as (
    select
        failed.source_row,
        kinds.*,
        case failed.column_name
            when '' then null
            {%- for name in columns %}
            when '{{ name }}' then file."{{ name }}"
            {%- endfor %}
        end as written
    from failed
    inner join kinds on failed.column_name = kinds.column_name
    inner join {{ ref(table) }} as file on failed.source_row = file.source_row
),

causes as (
    select
        cells.*,
        case
            when {{ to_text('cells.written') }} is null then 'missing'
            when {{ is_error('cells.written') }} then 'error'
            when dates.is_ambiguous then 'date_order'
            when dates.needs_timezone then 'timezone'
            when {{ is_shortened('cells.written') }} then 'shortened'
            when marks.column_name is not null and marks.mark is null
                and regexp_full_match(cells.written, '\s*-?\d{1,3}[.,]\d{3}\s*') then 'decimal_mark'
            else cells.kind
        end as cause,
        count(distinct cells.written) over (partition by cells.column_name) as different_values
    from cells
    left join {{ ref('date_readings') }} as dates
        on dates.table_name = '{{ table }}' and cells.column_name = dates.column_name
            and {{ date_key('cells.written') }} = dates.written
    left join {{ ref('decimal_marks') }} as marks
        on marks.table_name = '{{ table }}' and cells.column_name = marks.column_name
),

wordings (cause, problem, remedy) as (
    values
    ('missing', 'is missing', 'Every row needs a value here. Fill it in, or export the table again.'),
    ('id', 'is not a whole number',
        'Correct the value. Ids may be text, but a home keeps the kind of ids that its first release had.'),
    ('integer', 'is not a whole number', 'Correct the value.'),
    ('number', 'is not a number as the rest of the column writes them', 'Correct the value.'),
    ('date', 'is not a date as the rest of the column writes them', 'Correct the value; YYYY-MM-DD throughout is safest.'),
    ('birth_number', 'is not a birth number', 'Write YYMMDD, with 50 added to the month for a woman.'),
    ('shortened', 'has lost digits to scientific notation', 'Export the table again, without opening it in a spreadsheet.'),
    ('date_order', 'could be day first or month first, and no other date in the column tells',
        e'Say which in berka.toml:\n[tables.{{ table }}]\ndate_order = "?"  # "dmy", "mdy" or "ymd"'),
    ('timezone', 'seems to be a moment in UTC, whose day depends on the time zone',
        e'Name the time zone of the bank in berka.toml:\n[tables.{{ table }}]\ntimezone = "?"  # such as "Europe/Prague"; "UTC" keeps the days as written'),
    ('error', 'is the error of a spreadsheet, or a formula without a stored result',
        'Mend the formulas and save the workbook again, or export the table without a spreadsheet.'),
    ('decimal_mark', 'could have a decimal mark or a thousands separator, and no other number in the file tells',
        e'Name the decimal mark in berka.toml:\n[tables.{{ table }}]\ndecimal_mark = "?"  # "." or ","'),
    ('code', 'is an unknown code', null)
),

meanings as (
    select field, string_agg(distinct meaning, ', ' order by meaning) as choices
    from {{ ref('codes') }}
    group by field
)

select
    '{{ table }}' as table_name,
    causes.source_row,
    causes.column_name,
    -- A code must be shown to be given a meaning. What tells it from a name or a number is that codes are few and short.
    causes.cause = 'code' and causes.different_values <= 20 and length(causes.written) <= 40
        and not regexp_matches(causes.written, '@|(\pN\PN*){5}') as is_code,
    case
        when causes.is_private and causes.cause not in ('missing', 'error') then '(hidden)'
        when is_code or causes.cause in ('date_order', 'timezone') then causes.written
        else {{ masked('causes.written') }}
    end as value,
    wordings.problem,
    coalesce(wordings.remedy, if(
        is_code,
        e'Correct it, or give its meaning in berka.toml:\n[codes.' || causes.field || e']\n{value} = "?"  # ' || meanings.choices,
        'Check that the column has the right header. If so, give each code its meaning under [codes.' || causes.field || '] in berka.toml.'
    )) as remedy
from causes
left join wordings on causes.cause = wordings.cause
left join meanings on causes.field = meanings.field
{% endtest %}


{% test is_not_negative(model, column_name, table) %}
select {{ problem(
    table, 'source_row', column_name, column_name ~ '::double',
    sentence('is negative'),
    sentence('Write this amount without a sign.')) }}
from {{ model }}
where {{ column_name }} < 0
{% endtest %}


{# A file of transactions that was cut off still adds up. Only the other tables show that it ends too soon. #}
{% test is_within_transactions(model, column_name, table, header) %}
with transactions_file as (
    select
        {{ covered('last_date') }} as last_date,
        (select file_name from {{ source('run', 'files') }} where table_name = 'trans') as file_name
)

select {{ problem(
    table, 'source_row', header, column_name,
    "'is later than the last transaction (' || last_date || '), so ' || file_name || ' seems to end too soon'",
    "'Export the transactions in full, or accept the extract up to a date that it covers: the partition NAME@' || (last_date - 1)") }}
from {{ rows_of_file(model, table) }}
cross join transactions_file
where {{ column_name }} > last_date and {{ option('cut_date') }} is null
{% endtest %}
