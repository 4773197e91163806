"""A release's warehouse.duckdb: a copy of its Parquet files, with comments."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from orchestration import sql
from orchestration.config.descriptions import gold_tables, median_columns
from orchestration.home.releases.release import by_table, user_tables_of


def write_database(path: Path, folder: Path, files: Iterable[str], manifest: Mapping[str, Any]) -> None:
    tables, user_features = gold_tables() | user_tables_of(manifest), manifest.get("user_features", {})
    user_columns = user_features | median_columns(user_features)
    with sql.connect() as db:
        # DuckDB 1.x, which many SQL clients embed, cannot open the newer default format.
        db.execute(f"attach {sql.literal(path)} as warehouse (storage_version 'v1.0.0')")
        db.execute("use warehouse; begin; create schema gold")
        for name, parts in by_table(files).items():
            described, table = tables[name], f"gold.{sql.name(name)}"
            db.execute(f"create table {table} as from {sql.parquet(*(folder / part for part in parts))}")
            texts, description = user_columns | described.columns, sql.literal(described.description)
            statements = [
                f"comment on table {table} is {description}",
                *(
                    f"comment on column {table}.{sql.name(c)} is {sql.literal(texts[c])}"
                    for c in db.table(table).columns
                    if c in texts
                ),
                # So that a plain connection finds the table without its schema.
                f"create view main.{sql.name(name)} as select * from {table}",
                f"comment on view main.{sql.name(name)} is {description}",
            ]
            db.execute(";".join(statements))
        db.execute("commit; checkpoint warehouse")
