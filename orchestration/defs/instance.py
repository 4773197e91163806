"""The home's Dagster instance, which the command line and the UI share."""

import fcntl
import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

import dagster as dg
from filelock import FileLock
from platformdirs import user_cache_path

from orchestration.config import package
from orchestration.errors import UsageError
from orchestration.home import Home

PLAIN_PATH = re.compile(r"[\w /.,+@()'&=-]+")
PARTITION_TAG = "dagster/partition"
# The SHA-256 of dagster.yaml as earlier versions wrote it. A copy that nobody has edited is brought up to date.
EARLIER_DEFAULTS = {"c95b3ceb9a0a33b285e47b4da6afd7b9f1e2fbbe14b172afea4a7af2252c21e3"}


def open_instance(home: Home) -> dg.DagsterInstance:
    home.create()
    # Two first runs at once would both create Dagster's tables.
    with FileLock(home.dagster / ".lock"):
        config = home.dagster / "dagster.yaml"
        if not config.exists() or package.file_hash(config) in EARLIER_DEFAULTS:
            shutil.copyfile(package.DAGSTER_YAML, home.dagster / "dagster.new")
            (home.dagster / "dagster.new").replace(config)
        return dg.DagsterInstance.from_config(str(instance_folder(home)))


def instance_folder(home: Home) -> Path:
    """Dagster reads its folder's path as a glob and as a URL. So it reaches an unusual one through a plain link."""
    if PLAIN_PATH.fullmatch(str(home.dagster)):
        return home.dagster
    link = user_cache_path("berka-pipeline", ensure_exists=True) / f"instance-{package.digest(home.path)}"
    if not PLAIN_PATH.fullmatch(str(link)):
        raise UsageError(
            f"Dagster cannot use the home's path {home.path}, nor the cache folder {link.parent} in its place. "
            "Choose a home whose path has only letters, digits, spaces, dots and hyphens."
        )
    with suppress(FileExistsError):
        link.symlink_to(home.dagster)
    return link


@contextmanager
def logs_kept_open(home: Home, run_id: str) -> Iterator[None]:
    """Dagster connects anew for every event, and SQLite checkpoints whenever its last connection ends."""
    with ExitStack() as stack:
        for file in (home.dagster / "history/runs" / f"{name}.db" for name in ("index", run_id)):
            if file.exists():  # It does not if the run belongs to another instance.
                stack.enter_context(closing(sqlite3.connect(file))).execute("pragma schema_version").fetchall()
        yield


def is_cancelled(instance: dg.DagsterInstance, run_id: str) -> bool:
    run = instance.get_run_by_id(run_id)
    return run is not None and run.status in (dg.DagsterRunStatus.CANCELING, dg.DagsterRunStatus.CANCELED)


@contextmanager
def marked_alive(home: Home, run_id: str) -> Iterator[None]:
    """Holds a lock on a file of the run's own. A file whose lock is free belongs to a run that was killed."""
    home.create()
    path = home.dagster / "running" / run_id
    if path.exists() and not _is_abandoned(path):  # The command line has marked it already.
        yield
        return
    draft = path.with_suffix(f".{os.getpid()}")
    path.parent.mkdir(exist_ok=True)
    with draft.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        draft.rename(path)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def fail_dead_runs(instance: dg.DagsterInstance, home: Home) -> None:
    """A killed run stays STARTED, and would hold up the queue for ever. Only this home's runs are judged."""
    for path in home.dagster.glob("running/*"):
        if _is_abandoned(path) and (run := instance.get_run_by_id(path.name)):
            if not run.is_finished:
                instance.report_run_failed(run, "Its process is gone: it was killed, or the machine restarted.")
            path.unlink(missing_ok=True)


def prune_runs(instance: dg.DagsterInstance, home: Home, before: datetime) -> int:
    """Removes the runs that had ended by then, with their logs, and returns their number."""
    records = instance.get_run_records()
    old = [r.dagster_run.run_id for r in records if r.dagster_run.is_finished and r.update_timestamp < before]
    for run_id in old:
        instance.delete_run(run_id)
        for ending in ("db", "db-wal", "db-shm"):  # Dagster only empties a run's database.
            (home.dagster / "history/runs" / f"{run_id}.{ending}").unlink(missing_ok=True)
    return len(old)


def has_live_run(home: Home) -> bool:
    return not all(map(_is_abandoned, home.dagster.glob("running/*")))


def _is_abandoned(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError):
        return False
    return path.exists()
