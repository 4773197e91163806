"""Where work runs side by side: a pool of local processes for the fits, or a Dask cluster."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from joblib import cpu_count, parallel_config
from joblib.externals.loky import get_reusable_executor

from ml.parallel import run_all
from orchestration.config.settings import ResourceSettings
from orchestration.errors import UsageError
from orchestration.orphans import exit_with

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 5


@contextmanager
def workers(settings: ResourceSettings, scheduler: str = "") -> Iterator[None]:
    """For the fits."""
    if address := scheduler or settings.scheduler:
        with _cluster(address) as client, parallel_config("dask", n_jobs=-1, client=client):
            yield
    else:
        with _pool(settings):
            yield


def run_on_cluster[T](address: str, tasks: Sequence[Callable[[], T]]) -> list[T]:
    """Results come in the order of the tasks. One whose worker dies is run again on another."""
    with _cluster(address) as client:
        return client.gather([client.submit(task, pure=False) for task in tasks])


def is_shared(address: str, to_read: Path, to_write: Path) -> bool:
    """Whether every worker can use these paths."""
    with _cluster(address) as client:
        answers = client.run(os.access, to_read, os.R_OK), client.run(os.access, to_write, os.W_OK)
    return all(all(by_worker.values()) for by_worker in answers)


def start_workers(settings: ResourceSettings, scheduler: str = "") -> None:
    """A pool imports scikit-learn while this process does something else. A cluster that is down is reported now."""
    count = settings.workers or cpu_count()

    def start() -> None:
        with workers(settings, scheduler):
            run_all([int] * count)

    if scheduler or settings.scheduler:
        start()
    elif count > 1:  # A single worker is this process, and two threads that import scikit-learn at once can deadlock.
        threading.Thread(target=start).start()


def stop_pool() -> None:
    """joblib would keep its processes, and their memory, for five more minutes."""
    if multiprocessing.active_children():
        get_reusable_executor(reuse=True).shutdown(kill_workers=True)


def _pool(settings: ResourceSettings) -> parallel_config:
    return parallel_config(
        "loky", n_jobs=settings.workers or -1, inner_max_num_threads=1, initializer=exit_with, initargs=(os.getpid(),)
    )


@contextmanager
def _cluster(address: str) -> "Iterator[Client]":
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(
            'A scheduler needs the dask extra: uv pip install ".[dask]" in the project\'s folder.'
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"No Dask scheduler answers at {address} ({error}). Start one, or drop the setting.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
            client.run(exec, "import ml.parallel")
        except (TimeoutError, ImportError) as error:
            raise UsageError(
                f"The cluster at {address} needs workers that have berka-pipeline installed: {error}"
            ) from None
        yield client
