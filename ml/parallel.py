"""Runs independent, seeded fits on whichever joblib backend the caller has chosen."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController


class Job(NamedTuple):
    tasks: Sequence[Callable[[], Any]]
    combine: Callable[[list], Any]


def run_jobs(*jobs: Job) -> list:
    """The tasks of all jobs share the workers, so that none waits for one job's last task."""
    results = iter(run_all(task for job in jobs for task in job.tasks))
    return [job.combine(list(islice(results, len(job.tasks)))) for job in jobs]


def run_all[T](tasks: Iterable[Callable[[], T]]) -> list[T]:
    """Results come in the order of the tasks, and do not depend on the number of workers."""
    return Parallel(batch_size=1, max_nbytes=None)(delayed(single_threaded)(task) for task in tasks)


def single_threaded[T](task: Callable[[], T]) -> T:
    # K-means adds up its threads' partial sums in the order they finish, so results vary with the thread count.
    with _thread_pools().limit(limits=1):
        return task()


@cache
def _thread_pools() -> ThreadpoolController:
    # The controller sees only the libraries that are loaded when it is made.
    import sklearn.cluster  # noqa: F401

    return ThreadpoolController()
