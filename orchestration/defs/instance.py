"""The home's Dagster instance, which the command line and the UI share."""

import os
import re
import shutil
import socket
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import dagster as dg
import psutil
from filelock import FileLock
from platformdirs import user_cache_path

from orchestration.config import package
from orchestration.errors import UsageError
from orchestration.home import Home

PLAIN_PATH = re.compile(r"[\w /.,+@()'&=-]+")
EXTRACTS = dg.DynamicPartitionsDefinition(name="extracts")
# Dagster does not copy hidden tags to a re-executed run.
PROCESS_TAG = ".dagster/berka_process"
UNDER_WAY = [
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def open_instance(home: Home) -> dg.DagsterInstance:
    home.create()
    # Two first runs at once would both create Dagster's tables.
    with FileLock(home.dagster / ".lock"):
        if not (home.dagster / "dagster.yaml").exists():
            shutil.copyfile(package.DAGSTER_YAML, home.dagster / "dagster.new")
            (home.dagster / "dagster.new").replace(home.dagster / "dagster.yaml")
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
            if file.exists():  # Unless dagster.yaml names another storage.
                stack.enter_context(closing(sqlite3.connect(file))).execute("pragma schema_version").fetchall()
        yield


def add_partitions(instance: dg.DagsterInstance, keys: list[str]) -> None:
    known = set(instance.get_dynamic_partitions(str(EXTRACTS.name)))
    if new := [key for key in keys if key not in known]:
        instance.add_dynamic_partitions(str(EXTRACTS.name), new)


def this_process() -> dict[str, str]:
    """A run's tag. The start time tells the process from a later one with the same number."""
    return {PROCESS_TAG: f"{socket.gethostname()} {os.getpid()} {psutil.Process().create_time():.0f}"}


def fail_dead_runs(instance: dg.DagsterInstance) -> None:
    """A killed run stays STARTED, and would hold up the queue for ever."""
    for run in instance.get_runs(dg.RunsFilter(statuses=UNDER_WAY)):
        if (
            run.status != dg.DagsterRunStatus.QUEUED
            and PROCESS_TAG in run.tags
            and not _is_alive(run.tags[PROCESS_TAG])
        ):
            instance.report_run_failed(run, "Its process is gone: it was killed, or the machine restarted.")


def _is_alive(tag: str) -> bool:
    host, pid, started = tag.rsplit(" ", 2)
    try:
        process = psutil.Process(int(pid))
        is_same = host == socket.gethostname() and abs(process.create_time() - float(started)) < 3
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
