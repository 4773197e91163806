"""The real dbt, forked from a process that has imported it, which saves each in-process run a quarter of its time.

Tests that start `berka` as a process start dbt as users do.
"""

import gc
import multiprocessing
import os
from contextlib import contextmanager

from orchestration.warehouse.process import dbt_environment

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload([__name__, "dbt.cli.main", "dbt.task.build", "dbt.adapters.sql"])


class Forked:
    """As much of `subprocess.Popen` as the product and dagster-dbt use."""

    def __init__(self, folder, arguments):
        reader, writer = CONTEXT.Pipe(duplex=False)
        self.child = CONTEXT.Process(target=_dbt, args=(writer, dbt_environment(), folder, arguments))
        self.child.start()
        self.args = arguments
        self.stdout, self.kill = os.fdopen(os.dup(reader.fileno()), "rb"), self.child.kill

    def wait(self):
        self.child.join()
        self.returncode = self.child.exitcode
        return self.returncode

    def communicate(self):
        said = self.stdout.read()
        self.wait()
        return said, None


@contextmanager
def start_dbt(folder, arguments):
    process = Forked(folder, arguments)
    with process.stdout:
        try:
            yield process
        finally:
            process.wait()


def _dbt(output, environment, folder, arguments):
    gc.disable()
    for stream in (1, 2):
        os.dup2(output.fileno(), stream)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    from dbt.cli.main import cli

    cli(arguments, prog_name="dbt")
