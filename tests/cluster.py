"""A real Dask scheduler and two worker processes on loopback."""

import sys
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

from distributed import Client

from tests.support import background, free_port

DASK = [sys.executable, "-m", "dask"]


@contextmanager
def two_workers(folder):
    address, quiet = f"tcp://127.0.0.1:{free_port()}", ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*DASK, "worker", address, "--nthreads", 1, "--no-nanny", "--host", "127.0.0.1", *quiet]
    with ExitStack() as stack:
        stack.enter_context(background(*DASK, "scheduler", "--host", address, *quiet))
        workers = [stack.enter_context(background(*worker, cwd=folder)) for _ in range(2)]
        client = stack.enter_context(Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(2)
        yield SimpleNamespace(address=address, workers=workers, client=client)


def tasks_done(cluster):
    """By each worker that is alive."""
    return list(cluster.client.run(lambda dask_worker: dask_worker.state.executed_count).values())
