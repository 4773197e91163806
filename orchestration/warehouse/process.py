"""dbt's command line in a process of its own, which takes its folder and arguments from stdin once dbt is imported."""

import atexit
import gc
import json
import os
import sys

from orchestration.orphans import exit_with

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
