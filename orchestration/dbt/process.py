"""dbt's command line, in a process that ends with its parent: an orphan would hold the work database."""

import gc
import sys

from orchestration.orphans import exit_with

if __name__ == "__main__":
    exit_with(int(sys.argv[1]))
    # The process is short-lived, and looking for garbage among dbt's many objects takes a good part of its time.
    gc.disable()
    from dbt.cli.main import cli

    cli(sys.argv[2:], prog_name="dbt")
