"""The home's own memory: which extracts were rejected, where they lie, and the hashes of files already seen.

What was published and rolled back is kept with the releases, so that losing this file undoes no decision.
"""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from orchestration.errors import HomeError
from orchestration.home.paths import Home

# `failed` (a crash, a full disk) is for `berka status` only. It is no verdict on the extract, which is tried again.
Outcome = Literal["published", "rejected", "rolled_back", "failed"]

SCHEMA = """
create table if not exists entries (
    time text, extract text, files text, settings text, outcome text, release_id text, message text
);
create table if not exists locations (name text primary key, path text);
create table if not exists memos (subject text primary key, signature text, value text);
"""


class Entry(NamedTuple):
    time: str
    extract: str
    files: str
    attempt: str
    """For a rejection, the digest of everything that could change the verdict. Its column is called `settings`."""
    outcome: Outcome
    release_id: str
    """The release that was made; for a rejection, the one that the extract was compared with, if any."""
    message: str


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Record:
    """SQLite, because the sensor and runs write to it at the same time and any of them may be killed."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.path = home.record

    def add(
        self, outcome: Outcome, extract: str, files: str, attempt: str, release_id: str = "", message: str = ""
    ) -> None:
        entry = Entry(now(), extract, files, attempt, outcome, release_id, message)
        self._write("insert into entries values (?, ?, ?, ?, ?, ?, ?)", *entry)

    def entries(self) -> list[Entry]:
        return [Entry(*row) for row in self._read("select * from entries order by rowid")]

    def locations(self) -> dict[str, Path]:
        return {name: self.home.path / path for name, path in self._read("select * from locations")}

    def remember(self, name: str, path: Path) -> None:
        # Relative inside the home, so that the home can be moved.
        inside = path.is_relative_to(self.home.path)
        self._write(
            "replace into locations values (?, ?)", name, str(path.relative_to(self.home.path) if inside else path)
        )

    def memo(self, subject: str, signature: str, compute: Callable[[], str]) -> str:
        """`compute()`, unless it was already computed for this subject with this signature."""
        if found := self._read("select value from memos where subject = ? and signature = ?", subject, signature):
            return found[0][0]
        value = compute()
        self._write("replace into memos values (?, ?, ?)", subject, signature, value)
        return value

    def file_memo(self, subject: str, file: Path, compute: Callable[[], str]) -> str:
        """`compute()`, unless it was already computed for this subject and the file has not changed since."""
        stat = file.stat()  # The change time cannot be set back, as copying tools do with the modification time.
        return self.memo(subject, f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}", compute)

    def _read(self, query: str, *values: str) -> list[tuple]:
        return self._write(query, *values) if os.access(self.path, os.R_OK) else []  # An analyst may not.

    def _write(self, query: str, *values: str) -> list[tuple]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as connection, connection:
                connection.executescript(SCHEMA)
                return connection.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                raise
            raise HomeError(f"{self.path} is damaged. Delete it; rejected extracts are then tried once more.") from None
