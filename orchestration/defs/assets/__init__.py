"""The Dagster assets. They are thin: each loads, calls `ml` or dbt, and returns a table with its key figures."""
