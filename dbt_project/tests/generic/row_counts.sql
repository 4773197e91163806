{% test has_every_row_of_file(model) %}
select {{ problem(
    model.name, 'null', none, 'found.n',
    "'rows reached bronze, but the file has ' || files.row_count",
    sentence('Run the extract again from its files.')) }}
from (select count(*) as n from {{ model }}) as found
inner join {{ source('run', 'files') }} as files on files.table_name = '{{ model.name }}'
where found.n != files.row_count
{% endtest %}


{% test has_every_row_of(model, table) %}
select {{ problem(
    table, 'null', none, 'silver.n',
    "'rows reached silver, but bronze has ' || bronze.n",
    sentence('The dbt model ' ~ model.name ~ ' must neither drop nor repeat rows.')) }}
from (select count(*) as n from {{ model }}) as silver
inner join (select count(*) as n from {{ ref(table) }}) as bronze on silver.n != bronze.n
{% endtest %}
