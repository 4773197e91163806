"""The pipeline around `ml`: files, dbt, Dagster, releases and the command line."""
