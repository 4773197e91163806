with texts as (
    select
        found.*,
        files.date_order,
        files.timezone
    from ({{ distinct_texts('date') }}) as found
    inner join {{ source('run', 'files') }} as files on found.table_name = files.table_name
),

readings as (
    {{ read_dates('texts', ref('date_formats')) }}
)

select
    texts.table_name,
    texts.column_name,
    texts.written,
    readings.reading,
    readings.is_ambiguous,
    readings.needs_timezone,
    readings.has_century,
    {{ to_text('texts.written') }} is not null
    -- Core systems close an open account in the year 9999.
    and not (texts.column_name = 'closed_date' and contains(texts.written, '9999')) as is_given
from texts
left join readings
    on
        texts.table_name = readings.table_name
        and texts.column_name = readings.column_name
        and texts.written = readings.written
