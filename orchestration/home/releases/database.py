"""A release's warehouse.duckdb: a copy of its Parquet files, with comments."""

from collections.abc import Iterable
from pathlib import Path

from orchestration import sql
from orchestration.config.descriptions import gold_tables


def write_database(path: Path, folder: Path, names: Iterable[str]) -> None:
    with sql.connect() as db:
        # DuckDB 1.x, which many SQL clients embed, cannot open the newer default format.
        db.execute(f"attach {sql.literal(path)} as warehouse (storage_version 'v1.0.0')")
        db.execute("use warehouse; begin; create schema gold")
        for name in names:
            described, table = gold_tables()[name], f"gold.{sql.name(name)}"
            db.execute(f"create table {table} as from {sql.parquet(folder / f'{name}.parquet')}")
            comments = [f"comment on table {table} is {sql.literal(described.description)}"] + [
                f"comment on column {table}.{sql.name(column)} is {sql.literal(described.columns.get(column, ''))}"
                for column in db.table(table).columns
            ]
            db.execute(";".join(comments))
        db.execute("commit; checkpoint warehouse")
