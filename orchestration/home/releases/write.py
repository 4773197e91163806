"""Writes a release beside the others, whole or not at all."""

import json
import shutil
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from orchestration import sql
from orchestration.config import package
from orchestration.config.descriptions import gold_tables
from orchestration.home import Home
from orchestration.home.record import now
from orchestration.home.releases.frames import to_arrow
from orchestration.home.releases.release import FORMAT_VERSION, Release, all_releases, number
from orchestration.home.releases.switch import flush

LIBRARIES = (
    "berka-pipeline",
    "dagster",
    "dbt-core",
    "dbt-duckdb",
    "duckdb",
    "joblib",
    "numpy",
    "pandas",
    "scikit-learn",
    "scipy",
)


def write_release(
    home: Home, tables: Mapping[str, pd.DataFrame], files: Mapping[str, bytes], manifest: dict[str, Any]
) -> Release:
    """The caller holds the home's lock, and switches to the release afterwards."""
    release_id = f"{max(map(number, all_releases(home)), default=0) + 1:04d}-{manifest['extract']['as_of_date']}"
    stamp = {"release_id": release_id, "published_at": now()}
    staging = home.releases / ".staging"
    shutil.rmtree(staging, ignore_errors=True)  # What a killed run left.
    try:
        (staging / "models").mkdir(parents=True)
        for name, content in files.items():
            (staging / name).write_bytes(content)
        _write_tables(staging, {**tables, "release_info": tables["release_info"].assign(**stamp)})
        _seal(staging, {**manifest, **stamp})
        staging.rename(home.releases / release_id)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    flush(home.releases)
    return Release(home.releases / release_id)


def _write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    with sql.connect() as db:
        # DuckDB 1.x, which many SQL clients embed, cannot open the newer default format.
        db.execute(f"attach {sql.literal(folder / 'warehouse.duckdb')} as warehouse (storage_version 'v1.0.0')")
        db.execute("use warehouse; begin; create schema gold")
        for name, frame in tables.items():
            described, table, path = gold_tables()[name], f"gold.{sql.name(name)}", folder / f"{name}.parquet"
            pq.write_table(to_arrow(frame), path, row_group_size=122_880)
            comments = [f"comment on table {table} is {sql.literal(described.description)}"] + [
                f"comment on column {table}.{sql.name(column)} is {sql.literal(described.columns[column])}"
                for column in frame.columns
            ]
            db.execute(";".join([f"create table {table} as from {sql.parquet(path)}", *comments]))
        db.execute("commit; checkpoint warehouse")


def _seal(folder: Path, manifest: dict[str, Any]) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    closing = {
        "format_version": FORMAT_VERSION,
        "libraries": {name: version(name) for name in LIBRARIES},
        "checksums": {path.relative_to(folder).as_posix(): package.file_hash(path) for path in files},
    }
    (folder / "manifest.json").write_text(json.dumps(manifest | closing, indent=1))
    for path in [*files, folder / "manifest.json"]:
        # The database stays writable: most SQL clients open it that way unless they are told otherwise.
        if path.suffix != ".duckdb":
            path.chmod(path.stat().st_mode & 0o444)
        flush(path)
    flush(folder / "models")
    flush(folder)
