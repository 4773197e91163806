"""Helpers for the little SQL that Python has to write."""

import glob
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

from orchestration.config import package


def connect(path: Path | None = None, read_only: bool = False) -> duckdb.DuckDBPyConnection:
    """A connection that never downloads an extension, and in memory never spills into the user's directory."""
    config: dict[str, Any] = {"autoinstall_known_extensions": False} | ({} if path else {"temp_directory": ""})
    connection = duckdb.connect(str(path or ":memory:"), read_only=read_only, config=config)
    connection.execute("set enable_progress_bar = false")
    return connection


def literal(text: str | Path) -> str:
    """For statements that take no parameters, such as views and comments."""
    return "'" + str(text).replace("'", "''") + "'"


def name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def parquet(*paths: Path) -> str:
    """Reads exactly these files, even if a path looks like a pattern or like a Hive partition."""
    return f"read_parquet([{', '.join(literal(glob.escape(str(path))) for path in paths)}], hive_partitioning = false)"


@cache
def macros() -> Any:
    """The dbt project's conversions, so that a number or a date is read in the same way everywhere."""
    import jinja2

    source = "".join(
        (package.DBT_PROJECT / f"macros/{file}.sql").read_text("utf-8") for file in ("dates", "conversions", "problems")
    )
    return jinja2.Template(source).module
