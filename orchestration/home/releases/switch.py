"""Making a release the current one: a single rename, which happens whole or not at all."""

import os
import time
from pathlib import Path

from orchestration.config import package
from orchestration.errors import UsageError
from orchestration.home import Home
from orchestration.home.record import Record
from orchestration.home.releases.release import Release, require_release


def switch_to(home: Home, release: Release) -> None:
    _link(home.warehouse, Path("current/warehouse.duckdb"))
    _link(home.current, release.path.relative_to(home.path))
    flush(home.path)


def roll_back(home: Home) -> Release:
    """Return to the release that was current before this one. The caller holds the home's lock."""
    release = require_release(home)
    if not release.manifest["previous"]:
        raise UsageError(f"{release.id} is the first release, so there is nothing to return to.")
    previous = require_release(home, release.manifest["previous"])
    # The record first: if we are killed in between, the sensor still must not publish this extract again.
    cause = release.manifest["made_from"]
    Record(home).add("rolled_back", cause["key"], package.digest(cause["hashes"]), cause["settings"], release.id)
    switch_to(home, previous)
    return previous


def flush(path: Path) -> None:
    """To disk, so that a power cut cannot leave the link pointing at files that were never written."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _link(path: Path, target: Path) -> None:
    new = path.with_name(f".{path.name}.new")
    new.unlink(missing_ok=True)
    new.symlink_to(target)
    if path.exists() and not path.is_symlink():
        # From a copy of the home that followed the links, or made by an analyst too early. It may hold their work.
        path.rename(path.with_name(f"{path.name}.set-aside-{time.time_ns()}"))
    new.replace(path)
