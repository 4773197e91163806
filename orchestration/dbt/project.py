"""The dbt project, parsed once per version and cached outside the package."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from orchestration import package
from orchestration.errors import UsageError

PARSE_FILES = ("manifest.json", "partial_parse.msgpack")


def command(verb: str, target: Path, *options: str) -> list[str]:
    """The dbt of this interpreter, whatever is on PATH. It runs in an extract's work folder."""
    project = str(package.DBT_PROJECT)
    places = [
        "--project-dir",
        project,
        "--profiles-dir",
        project,
        "--target-path",
        str(target),
        "--log-path",
        str(target),
    ]
    return [sys.executable, "-P", "-m", "orchestration.dbt.process", str(os.getpid()), verb, *places, *options]


def environment() -> dict[str, str]:
    # Variables meant for the user's own dbt projects, such as DBT_TARGET, must not steer this one.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    return inherited | {"DO_NOT_TRACK": "1", "PYTHONUNBUFFERED": "1"}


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
        arguments = command("parse", Path(scratch), "--no-use-colors", "--quiet")
        done = subprocess.run(arguments, cwd=scratch, env=environment(), capture_output=True, text=True, check=False)
        if done.returncode:
            raise UsageError(f"The dbt project in {package.DBT_PROJECT} does not parse:\n{done.stdout}{done.stderr}")
        for name in PARSE_FILES:
            Path(scratch, name).replace(folder / name)
    return folder


def prepare_target(work: Path) -> Path:
    target = work / "dbt"
    target.mkdir(parents=True, exist_ok=True)
    shutil.copy(parsed() / "partial_parse.msgpack", target)
    return target
