"""The history: the checked, typed rows that a release rests on, as private Parquet files that never change.

Files are named after their content, so releases share those that they have in common.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from pydantic import BaseModel

from orchestration.config import package
from orchestration.errors import HomeError
from orchestration.home.paths import Home
from orchestration.home.record import Record
from orchestration.home.releases.release import Release

MANIFEST_KEY = "rests_on"
LEDGER, MONTHS = "ledger", "months"


class Part(BaseModel, frozen=True):
    """One month of the ledger or of its sums, or one of the other tables."""

    digest: str
    """Of its rows in any order. An extract that repeats them adds no file."""
    files: dict[str, str]
    """SHA-256 by name."""


class History(BaseModel, frozen=True):
    first_date: date
    last_date: date
    history_from: date | None
    is_whole: bool
    """It has every account's beginning, and no balance was carried in."""
    is_cut: bool
    text_ids: list[str]
    """The tables of an extract whose ids are text."""
    parts: dict[str, Part]
    """By table, and for the ledger and its sums by month: `ledger-1998-01`."""
    summed_by: str
    """The digest of the dbt project that made the monthly sums."""
    made_by: str
    """The digest of the files of the extract that came last."""
    made_by_whole: bool
    """Whether that extract was whole."""
    made_on: str
    """The `Source.base` of that extract's run."""

    @classmethod
    def of(cls, release: Release | None) -> "History | None":
        """A release in format 1 has none."""
        stored = release.manifest.get(MANIFEST_KEY) if release else None
        return cls.model_validate(stored) if stored else None

    @property
    def checksums(self) -> dict[str, str]:
        return {name: checksum for part in self.parts.values() for name, checksum in part.files.items()}

    def files_by_table(self, home: Home) -> dict[str, list[Path]]:
        tables: dict[str, list[Path]] = {}
        for name, part in sorted(self.parts.items()):
            tables.setdefault(name.partition("-")[0], []).extend(home.history / file for file in part.files)
        return tables

    def verify(self, home: Home) -> None:
        record = Record(home)
        for name, checksum in self.checksums.items():
            path = home.history / name
            if not path.is_file() or _checksum(record, path) != checksum:
                raise HomeError(
                    f"{path} is missing or has changed since it was stored. Restore it from a backup. Without one, "
                    "begin the history anew: run a whole extract with accept_changes: true in the launchpad."
                )


def history_digest(release: Release | None) -> str:
    history = History.of(release)
    return package.digest(history and history.model_dump(mode="json", exclude={"made_by", "made_by_whole", "made_on"}))


@contextmanager
def staging(home: Home) -> Iterator[Path]:
    """A folder for new files. Those that have not been moved out of it by the end are removed."""
    home.history.mkdir(mode=0o700, exist_ok=True)
    folder = home.history / ".berka-staging"
    shutil.rmtree(folder, ignore_errors=True)  # What a killed run left.
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _checksum(record: Record, path: Path) -> str:
    return record.file_memo(f"history {path.name}", path, lambda: package.file_hash(path))
