"""Reads what dbt has built. Connections are short, because an open one would block the next build."""

from pathlib import Path

import pyarrow as pa
from duckdb import DuckDBPyConnection

from orchestration import sql
from orchestration.config.descriptions import gold_tables
from orchestration.home.work import DATABASE


def read_gold(work: Path, name: str) -> pa.Table:
    with sql.connect(work / DATABASE, read_only=True) as db:
        return db.sql(f"from gold.{sql.name(name)} order by all").to_arrow_table()


def export_gold(work: Path, name: str) -> Path:
    """As a Parquet file in the work folder, for a table that is too large to pass through Python."""
    path = work / "steps" / f"{name}.parquet"
    path.unlink(missing_ok=True)  # An earlier one may be linked into a release.
    with connect_within_limit(work) as db:
        grain = ", ".join(gold_tables()[name].grain)
        db.execute(f"copy (from gold.{sql.name(name)} order by {grain}) to {sql.literal(path)} (format parquet)")
    return path


def connect_within_limit(work: Path) -> DuckDBPyConnection:
    """With the memory limit of the settings, for work that grows with the bank."""
    db = sql.connect(work / DATABASE, read_only=True)
    ((memory,),) = db.sql("select memory_bytes from raw.options").fetchall()
    return db.execute(f"set memory_limit = '{memory:d}B'")
