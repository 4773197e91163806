"""`berka dbt`: dbt's own command line, on the home's project and an extract that has been built."""

import subprocess
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

import duckdb

from orchestration.cli.terminal import note
from orchestration.errors import UsageError
from orchestration.home import Home, work
from orchestration.home.lock import locked
from orchestration.home.paths import WORK_MARKER
from orchestration.home.releases.ancestry import current_release
from orchestration.warehouse.process import dbt_environment
from orchestration.warehouse.project import prepare_project
from orchestration.warehouse.slices import use_scheduler

# After any other command the work database may differ from what was checked, so a run builds it anew.
READING_COMMANDS = {"compile", "debug", "docs", "list", "ls", "parse", "show", "test"}


def run_dbt(home: Home, extract: str | None, arguments: list[str]) -> int:
    folder = _built_folder(home, extract)
    note(f"dbt runs on {folder / work.DATABASE}.")
    places = prepare_project(home).options(folder)
    environment = dbt_environment() | {
        f"DBT_{name.upper().replace('-', '_')}": str(path) for name, path in places.items()
    }
    command = [sys.executable, "-P", "-c", "from dbt.cli.main import cli; cli(prog_name='berka dbt')", *arguments]
    # The docs' server opens no database, and must not hold up runs for as long as it is up.
    with nullcontext() if arguments[:2] == ["docs", "serve"] else locked(home, note):
        if arguments and arguments[0] not in READING_COMMANDS and "--help" not in arguments:
            (folder / work.LOADED).unlink(missing_ok=True)
            with suppress(duckdb.Error):  # dbt will say what is wrong with the database.
                use_scheduler(folder, "")
        return subprocess.run(command, cwd=folder, env=environment, check=False).returncode


def _built_folder(home: Home, extract: str | None) -> Path:
    """The one that is named; else the current release's, or the one that was built last."""
    databases = sorted(home.work.glob(f"*/{work.DATABASE}"), key=lambda database: database.stat().st_mtime)
    built = [database.parent.name for database in databases if (database.parent / WORK_MARKER).exists()]
    release = current_release(home)
    if extract is None and built:
        extract = release.extract if release and release.extract in built else built[-1]
    if extract is None or extract not in built:
        raise UsageError(
            f"dbt needs an extract that is built, and {home.path} has {', '.join(built) or 'none'}. "
            "`berka features EXTRACT -o FILE` builds one without publishing it."
        )
    return home.work / extract
