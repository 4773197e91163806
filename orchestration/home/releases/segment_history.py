"""`segment_history` is a folder with a file per date, so that a release writes one date and links the others."""

from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa

from orchestration.home.releases.frames import read_arrow, to_arrow, to_frame, to_parquet
from orchestration.home.releases.release import Release

SEGMENT_HISTORY = "segment_history"
FOLDER = f"{SEGMENT_HISTORY}.parquet"


def segments_on(release: Release, day: date) -> pd.DataFrame:
    return to_frame(_from_one_file(release, day) if _is_one_file(release) else read_arrow(release.file(_name(day))))


def history_files(previous: Release | None, segments: pd.DataFrame, day: date) -> dict[str, bytes | Path]:
    """For the next release. A corrected extract replaces its date."""
    return (_earlier_files(previous) if previous else {}) | {_name(day): to_parquet(to_arrow(segments))}


def _earlier_files(release: Release) -> dict[str, bytes | Path]:
    if _is_one_file(release):
        return {_name(day): to_parquet(_from_one_file(release, day)) for day in release.dates}
    return {_name(day): release.file(_name(day)) for day in release.dates}


def _from_one_file(release: Release, day: date) -> pa.Table:
    rows = read_arrow(release.file(FOLDER), as_of_date=day)
    return rows.append_column("account_status", pa.nulls(len(rows), pa.string()))  # Format 1 had none.


def _is_one_file(release: Release) -> bool:
    return release.manifest["format_version"] == 1


def _name(day: date) -> str:
    return f"{FOLDER}/{day}.parquet"
