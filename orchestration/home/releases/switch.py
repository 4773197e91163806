"""Making a release the current one: a single rename, which happens whole or not at all. Callers hold the lock."""

import fcntl
import os
import time
from itertools import takewhile
from pathlib import Path

from orchestration.errors import HomeError, UsageError
from orchestration.home.history import History
from orchestration.home.paths import Home
from orchestration.home.releases.ancestry import (
    ROLLED_BACK,
    all_releases,
    ancestry,
    current_release,
    require_release,
    withdrawal_note,
)
from orchestration.home.releases.database import write_database
from orchestration.home.releases.release import DATABASE, Release

# A link to this can be neither read nor created, whoever tries.
NOWHERE = Path("no-writes/while-an-earlier-release-is-open")


def switch_to(home: Home, release: Release) -> None:
    _keep_writes_apart(home, release)
    _link(home, home.warehouse, Path(home.current.name, DATABASE))
    _link(home, home.current, release.path.relative_to(home.path))
    flush(home.path)
    withdrawal_note(home, release).unlink(missing_ok=True)


def repair_links(home: Home) -> None:
    """After a copy that lost or followed the links, or a kill in the middle of a switch."""
    release = current_release(home)
    if not (release and release.path.exists()):
        return
    if not (home.current.is_symlink() and home.warehouse.is_symlink()):
        switch_to(home, release)
    for earlier in ancestry(home):
        withdrawal_note(home, earlier).unlink(missing_ok=True)


def roll_back(home: Home, seen: Release | None, to: str | None = None) -> Release:
    """Return to the release before the current one, or to an earlier one. `seen` was current when the user asked."""
    current = require_release(home)
    if current != seen:
        raise HomeError(
            f"{current.id} became current while the rollback was waiting, so nothing was rolled back. "
            "See `berka status`, and decide again."
        )
    earlier = [release for release in ancestry(home) if not release.is_pruned][1:]
    if not (earlier or to):
        raise UsageError(f"{current.id} is the oldest release here, so there is nothing to return to.")
    target = require_release(home, to) if to else earlier[0]
    if target not in earlier:
        raise UsageError(
            f"{target.id} is not before the current release. `berka status` lists those that are. "
            "To undo a rollback, name the extract in `berka run`."
        )
    _verify(home, target)
    for release in [current, *takewhile(target.__ne__, earlier)]:
        withdraw(home, release, ROLLED_BACK)
    switch_to(home, target)
    return target


def withdraw(home: Home, release: Release, state: str) -> None:
    note = withdrawal_note(home, release)
    note.parent.mkdir(exist_ok=True)
    note.write_text(state)
    flush(note)
    flush(note.parent)


def flush(path: Path) -> None:
    """To disk, so that a power cut cannot leave the link pointing at files that were never written."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _verify(home: Home, release: Release) -> None:
    for name in release.manifest["checksums"].keys() - {DATABASE}:
        release.file(name)
    if history := History.of(release):
        history.verify(home)
    if not release.is_intact(DATABASE):  # It is only a copy of the Parquet files, and root can write to it.
        draft = home.releases / f".{DATABASE}.new"
        draft.unlink(missing_ok=True)
        write_database(draft, release.path, release.manifest["checksums"], release.manifest)
        flush(draft)
        _set_aside(home, release.path / DATABASE)
        draft.rename(release.path / DATABASE)


def _keep_writes_apart(home: Home, release: Release) -> None:
    """DuckDB 1.x keeps its write-ahead log beside the path that it was given, link or not, and replays any it finds.

    The databases are read-only, which stops everyone but root. A log that root has left is set aside. A session of
    root's that is still open could start one at any time, so its place is then blocked until the next switch.
    """
    databases = [each.path / DATABASE for each in all_releases(home) if (each.path / DATABASE).exists()]
    for database in databases:
        if (mode := database.stat().st_mode) & 0o222:
            database.chmod(mode & 0o444)
    has_writer = any(map(_is_open_for_writing, databases))
    for log in (folder / f"{DATABASE}.wal" for folder in (home.path, release.path)):
        if log.is_symlink() and log.readlink() == NOWHERE:
            log.unlink()
        _set_aside(home, log)
        if has_writer:
            log.symlink_to(NOWHERE)


def _is_open_for_writing(database: Path) -> bool:
    with database.open("rb") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return True
    return False


def _link(home: Home, path: Path, target: Path) -> None:
    new = path.with_name(f".{path.name}.new")
    new.unlink(missing_ok=True)
    new.symlink_to(target)
    if not path.is_symlink():  # From a copy of the home that followed the links, or made by an analyst too early.
        _set_aside(home, path)
    new.replace(path)


def _set_aside(home: Home, path: Path) -> None:
    """It may hold someone's work, so it is never deleted."""
    if os.path.lexists(path):
        path.rename(home.path / f"{path.name}.set-aside-{time.time_ns()}")
