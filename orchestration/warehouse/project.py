"""The dbt project, parsed once per version and cached outside the package."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib.metadata import version
from pathlib import Path
from subprocess import PIPE, STDOUT

from platformdirs import user_cache_path

from orchestration.config import package
from orchestration.errors import UsageError

PARSE_FILES = ("manifest.json", "partial_parse.msgpack")


_waiting: list[subprocess.Popen[bytes]] = []


def start_early() -> None:
    """Let dbt do its imports while this process does its own."""
    if not _waiting:
        _waiting.append(_spawn())


def start(verb: str, work: Path, target: Path, *options: str) -> subprocess.Popen[bytes]:
    """Runs the dbt of this interpreter, whatever is on PATH, in the folder `work`."""
    process, project = _waiting.pop() if _waiting else _spawn(), package.DBT_PROJECT
    places = ["--project-dir", project, "--profiles-dir", project, "--target-path", target, "--log-path", target]
    assert process.stdin
    process.stdin.write(json.dumps([work, verb, *places, *options], default=str).encode() + b"\n")
    process.stdin.flush()
    return process


def _spawn() -> subprocess.Popen[bytes]:
    # Variables meant for the user's own dbt projects, such as DBT_TARGET, must not steer this one.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    command = [sys.executable, "-P", "-u", "-m", "orchestration.warehouse.process", str(os.getpid())]
    return subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=STDOUT, env=inherited | {"DO_NOT_TRACK": "1"})


def parsed() -> Path:
    """A folder with the manifest, and with the file that lets `dbt build` skip parsing."""
    return _parse(package.digest(package.DBT_PROJECT, package.dbt_digest(), version("dbt-core"), version("dbt-duckdb")))


@cache
def _parse(key: str) -> Path:
    folder = user_cache_path("berka-pipeline", ensure_exists=True) / f"dbt-{key}"
    if all((folder / name).exists() for name in PARSE_FILES):
        return folder
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        process = start("parse", Path(scratch), Path(scratch), "--no-use-colors", "--quiet")
        said = process.communicate()[0].decode()
        if process.returncode:
            raise UsageError(f"The dbt project in {package.DBT_PROJECT} does not parse:\n{said}")
        for name in PARSE_FILES:
            Path(scratch, name).replace(folder / name)
    return folder


def prepare_target(work: Path) -> Path:
    target = work / "dbt"
    target.mkdir(parents=True, exist_ok=True)
    shutil.copy(parsed() / "partial_parse.msgpack", target)
    return target
