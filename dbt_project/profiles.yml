# dbt runs inside an extract's work folder. The relative path keeps this profile the same for every
# extract, which lets dbt reuse one cached parse.
berka:
  target: work
  outputs:
    work:
      type: duckdb
      path: work.duckdb
      # DuckDB spreads each model over all cores. Two models at once share the memory limit, and both spill.
      threads: 1
      plugins:
        - module: orchestration.warehouse.plugin
      settings:
        autoinstall_known_extensions: false
        preserve_insertion_order: false
    # For sqlfluff, which renders the models and builds nothing.
    lint:
      type: duckdb
      path: ":memory:"
