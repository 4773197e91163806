"""dbt's command line in a process of its own, which takes its folder and arguments from stdin once dbt is imported."""

import atexit
import gc
import json
import os
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT

from orchestration.orphans import exit_with

_waiting: list[subprocess.Popen[bytes]] = []


def start_dbt_early() -> None:
    """Let dbt do its imports while this process does its own."""
    if not _waiting:
        _waiting.append(_spawn())


def start_dbt(folder: Path, arguments: list[str]) -> subprocess.Popen[bytes]:
    """Runs the dbt of this interpreter, whatever is on PATH."""
    process = _waiting.pop() if _waiting else _spawn()
    assert process.stdin
    process.stdin.write(json.dumps([str(folder), *arguments]).encode() + b"\n")
    process.stdin.flush()
    return process


def dbt_environment() -> dict[str, str]:
    # Variables meant for the user's other dbt projects, such as DBT_TARGET, must not steer this one.
    return {name: value for name, value in os.environ.items() if not name.startswith("DBT_")} | {"DO_NOT_TRACK": "1"}


def _spawn() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-u", "-m", "orchestration.warehouse.process", str(os.getpid())]
    return subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=STDOUT, env=dbt_environment())


if __name__ == "__main__":
    exit_with(int(sys.argv[1]))  # An orphan would hold the work database.
    # The process is short-lived, and looking for garbage among dbt's many objects takes a good part of its time.
    gc.disable()
    atexit.register(gc.freeze)
    from dbt.cli.main import cli

    if order := sys.stdin.readline():
        folder, *arguments = json.loads(order)
        os.chdir(folder)
        cli(arguments, prog_name="dbt")
