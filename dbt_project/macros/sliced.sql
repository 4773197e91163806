{#
  A table that can be built in slices, by a cluster or one after another. The model must give the same rows if it is run on
  each slice of its inputs in turn: of the files' rows, or of the accounts, as `sliced_by` in its meta says.
#}
{% materialization sliced, adapter='duckdb' %}
    {%- set slices = count_slices() -%}
    {%- if slices == 1 -%}
        {{ return(materialization_table_duckdb()) }}
    {%- endif -%}
    {%- set order = {
        'name': this.identifier, 'query': sql, 'sliced_by': model.config.meta.sliced_by, 'slices': slices,
        'inputs': inputs_of(model, []),
    } -%}
    {%- set files = run_query('select build_in_slices(' ~ sentence(tojson(order)) ~ ')')[0][0] -%}
    {%- do drop_relation_if_exists(load_cached_relation(this)) -%}
    {%- call statement('main') -%}
        create view {{ this }} as {{ files }}
    {%- endcall -%}
    {%- do adapter.commit() -%}
    {{ return({'relations': [this.incorporate(type='view')]}) }}
{% endmaterialization %}


{#
  Summing takes about 200 bytes a transaction, and is three times as slow once it spills to disk. A cluster gets at least
  a slice per part. Each slice writes a file for every other, so their number is limited.
#}
{% macro count_slices() -%}
    {%- set query -%}
        select least(greatest(ceil(sum(200 * row_count / memory_bytes)), count(scheduler)), 64)
        from raw.parts cross join raw.options
        where table_name = 'trans'
    {%- endset -%}
    {{ return(run_query(query)[0][0] | int) }}
{%- endmacro %}


{% macro inputs_of(node, found) -%}
    {%- for id in node.depends_on.nodes -%}
        {%- set parent = graph.nodes.get(id) or graph.sources[id] -%}
        {%- if parent.config.materialized == 'view' -%}
            {%- do inputs_of(parent, found) -%}
        {%- endif -%}
        {%- do found.append([parent.schema, parent.alias or parent.name]) -%}
    {%- endfor -%}
    {{ return(found) }}
{%- endmacro %}
