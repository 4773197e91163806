"""`berka sql`. It reads a release's Parquet files, which no other session can lock."""

import csv
import json
import math
import sys
from decimal import Decimal
from itertools import islice
from typing import Any

import duckdb

from orchestration import sql
from orchestration.cli.output import without_formulas
from orchestration.cli.terminal import note, print_table
from orchestration.errors import HomeError, UsageError
from orchestration.home import Home
from orchestration.home.releases.ancestry import require_release
from orchestration.home.releases.release import Release
from orchestration.segments.summary import CHANGE_COLUMNS, TABLES, Changed, Summary

TABLE_ROWS = 200


def connect(release: Release) -> duckdb.DuckDBPyConnection:
    """The release's tables, with or without `gold.` before their names."""
    views = (
        f"create view gold.{sql.name(n)} as from {sql.parquet(*(release.path / file for file in files))}"
        for n, files in release.table_files.items()
    )
    db = sql.connect()
    try:
        return db.execute(";".join(["create schema gold", *views, "use gold"]))
    except duckdb.Error as error:
        raise HomeError(f"The release {release.id} is damaged: {error}") from None


def records(db: duckdb.DuckDBPyConnection, query: str, *parameters: object) -> list[dict[str, Any]]:
    result = db.sql(query, params=parameters)
    return [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]


def summary_of(db: duckdb.DuckDBPyConnection, release: Release) -> Summary:
    tables = {name: records(db, f"from {name}") if name in release.table_names else [] for name in TABLES}
    if "behavior_changes" not in release.table_names:
        return Summary(tables)
    return Summary(tables, changed=Changed.of(db.table("behavior_changes").select(*CHANGE_COLUMNS).fetchall()))


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(_plain(value), indent=1, default=str))


def print_query(home: Home, release_id: str | None, query: str, form: str) -> None:
    release = require_release(home, release_id)
    if release.is_synthetic:
        note("This release is made from synthetic data.")
    with connect(release) as db:
        try:
            if not _only_reads(db, query):
                raise UsageError("`berka sql` is read-only, and runs one SELECT at a time.")
            {"table": _print_table, "csv": _print_csv, "json": _print_json}[form](db.sql(query))
        except duckdb.Error as error:
            raise UsageError(str(error)) from None


def _only_reads(db: duckdb.DuckDBPyConnection, query: str) -> bool:
    kinds = [statement.type for statement in db.extract_statements(query)]
    if kinds == [duckdb.StatementType.MULTI]:
        # Any statement with a PIVOT in it has this type. Only one that reads can stand as a subquery.
        db.extract_statements(f"from ({query.strip().rstrip(';')}\n)")
        return True
    return kinds == [duckdb.StatementType.SELECT]


def _print_table(result: duckdb.DuckDBPyRelation) -> None:
    rows = list(islice(result.iter_rows(), TABLE_ROWS + 1))
    print_table(result.columns, rows[:TABLE_ROWS])
    if len(rows) > TABLE_ROWS:
        note(f"Only the first {TABLE_ROWS} rows are shown; --format csv gives all.")


def _print_csv(result: duckdb.DuckDBPyRelation) -> None:
    safe = without_formulas(result)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(safe.columns)
    writer.writerows(safe.iter_rows())


def _print_json(result: duckdb.DuckDBPyRelation) -> None:
    names = result.select("*").columns  # Repeated names get a number, so that no value is lost.
    objects = (json.dumps(dict(zip(names, map(_plain, row), strict=True)), default=str) for row in result.iter_rows())
    sys.stdout.write("[" + next(objects, ""))
    sys.stdout.writelines(",\n" + text for text in objects)
    print("]")


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value
