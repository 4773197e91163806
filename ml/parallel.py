"""Runs independent, seeded fits on whichever joblib backend the caller has chosen."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

T = TypeVar("T")


def run_all(tasks: Iterable[Callable[[], T]]) -> list[T]:
    """Results come in the order of the tasks, and do not depend on the number of workers."""
    return Parallel(batch_size=1, max_nbytes=None)(delayed(single_threaded)(task) for task in tasks)


def single_threaded(task: Callable[[], T]) -> T:
    # K-means adds up its threads' partial sums in the order they finish, so results vary with the thread count.
    with _thread_pools().limit(limits=1):
        return task()


@cache
def _thread_pools() -> ThreadpoolController:
    # The controller sees only the libraries that are loaded when it is made.
    import sklearn.cluster  # noqa: F401

    return ThreadpoolController()
