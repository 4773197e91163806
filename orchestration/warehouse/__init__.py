"""Running the dbt project, and wording what it finds."""
