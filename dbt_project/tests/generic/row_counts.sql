{% test has_every_row_of_file(model) %}
select {{ problem(
    model.name, 'null', none, 'found.n',
    "'rows reached bronze, but the file has ' || files.row_count",
    sentence('Run the extract again from its files.')) }}
from (select count(*) as n from {{ model }}) as found
cross join (
    select coalesce(sum(row_count), 0) as row_count from {{ source('run', 'parts') }} where table_name = '{{ model.name }}'
) as files
where found.n != files.row_count
{% endtest %}


{% test has_every_row_of(model, table) %}
select {{ problem(
    table, 'null', none, 'silver.n',
    "'rows reached silver, but bronze has ' || bronze.n",
    sentence('The dbt model ' ~ model.name ~ ' must neither drop nor repeat rows.')) }}
from (select count(*) as n from {{ rows_of_file(model, table) }}) as silver
inner join (select count(*) as n from {{ ref(table) }}) as bronze on silver.n != bronze.n
{%- if table != 'trans' %}
where not {{ covered('is_correction') }}
{%- endif %}
{% endtest %}
