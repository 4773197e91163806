"""One writer at a time in a home."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from orchestration.home.paths import Home
from orchestration.home.releases.switch import repair_links


@contextmanager
def locked(home: Home, on_wait: Callable[[str], object] = lambda _: None) -> Iterator[None]:
    """The system frees the lock when its process dies, so it is never left behind."""
    home.create()
    lock = FileLock(home.path / ".lock", mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait("Waiting for another run in this home to finish.")
        lock.acquire()
    try:
        repair_links(home)
        yield
    finally:
        lock.release()
