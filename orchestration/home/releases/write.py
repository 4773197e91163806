"""Writes a release beside the others, whole or not at all."""

import json
import shutil
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from orchestration.config import package
from orchestration.home.paths import Home
from orchestration.home.record import now
from orchestration.home.releases.ancestry import NEVER_PUBLISHED, next_number
from orchestration.home.releases.database import write_database
from orchestration.home.releases.frames import to_arrow, to_frame
from orchestration.home.releases.release import DATABASE, FORMAT_VERSION, Release
from orchestration.home.releases.switch import flush, withdraw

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
    home: Home, tables: Mapping[str, pa.Table], files: Mapping[str, bytes | Path], manifest: dict[str, Any]
) -> Release:
    """The caller holds the home's lock, and switches to the release afterwards. A path is linked, not copied."""
    release_id = f"{next_number(home):04d}-{manifest['extract']['as_of_date']}"
    release = Release(home.releases / release_id)
    stamp = {"release_id": release_id, "published_at": now()}
    staging = home.releases / ".staging"
    shutil.rmtree(staging, ignore_errors=True)  # What a killed run left.
    try:
        _write_files(staging, files)
        _write_tables(staging, {**tables, "release_info": to_arrow(to_frame(tables["release_info"]).assign(**stamp))})
        write_database(staging / DATABASE, staging, [*files, *(f"{name}.parquet" for name in tables)], manifest)
        _seal(staging, {**manifest, **stamp})
        withdraw(home, release, NEVER_PUBLISHED)  # Until the switch.
        staging.rename(release.path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    flush(home.releases)
    return release


def _write_files(folder: Path, files: Mapping[str, bytes | Path]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            (folder / name).write_bytes(content)
            continue
        try:
            (folder / name).hardlink_to(content)
        except OSError:  # Not every file system has hard links.
            shutil.copyfile(content, folder / name)


def _write_tables(folder: Path, tables: Mapping[str, pa.Table]) -> None:
    for name, table in tables.items():
        with (folder / f"{name}.parquet").open("wb") as file:
            pq.write_table(table, file, row_group_size=122_880)


def _seal(folder: Path, manifest: dict[str, Any]) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    closing = {
        "format_version": FORMAT_VERSION,
        "libraries": {name: version(name) for name in LIBRARIES},
        "checksums": {path.relative_to(folder).as_posix(): package.file_hash(path) for path in files},
    }
    (folder / "manifest.json").write_text(json.dumps(manifest | closing, indent=1))
    for path in [*files, folder / "manifest.json"]:
        path.chmod(path.stat().st_mode & 0o444)
        flush(path)
    for parent in {path.parent for path in files}:
        flush(parent)
