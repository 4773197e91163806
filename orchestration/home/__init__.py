"""The folder that holds one bank's extracts, work, releases and Dagster instance."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from orchestration.errors import UsageError


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def locate(cls, given: Path | None = None) -> "Home":
        return cls(Path(given or os.environ.get("BERKA_HOME") or "data").expanduser().resolve())

    @property
    def landing(self) -> Path:
        return self.path / "extracts"

    @property
    def work(self) -> Path:
        return self.path / "work"

    @property
    def releases(self) -> Path:
        return self.path / "releases"

    @property
    def current(self) -> Path:
        return self.path / "current"

    @property
    def warehouse(self) -> Path:
        return self.path / "warehouse.duckdb"

    @property
    def dagster(self) -> Path:
        return self.path / "dagster"

    @property
    def settings_file(self) -> Path:
        return self.path / "berka.toml"

    @property
    def demo_marker(self) -> Path:
        return self.path / "DEMO.txt"

    @property
    def is_new(self) -> bool:
        return not self.releases.is_dir()

    def create(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise UsageError(f"The home {self.path} is a file. Name a folder with --home.")
        for folder in (self.landing, self.releases, self.dagster):
            folder.mkdir(parents=True, exist_ok=True)
        # Bronze holds birth numbers and counterparty accounts, which analysts with access to the home must not see.
        self.work.mkdir(mode=0o700, exist_ok=True)

    @contextmanager
    def lock(self, on_wait: Callable[[str], object] = lambda _: None) -> Iterator[None]:
        """One writer at a time. The system frees the lock when its process dies, so it is never left behind."""
        from filelock import FileLock, Timeout  # It imports asyncio, which read-only commands need not pay for.

        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait("Waiting for another run in this home to finish.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def prune(self) -> int:
        """Remove all work folders, and return the number of bytes freed. The caller holds the lock."""
        folders = [path for path in self.work.glob("*") if path.is_dir()]
        size = sum(file.lstat().st_size for folder in folders for file in folder.rglob("*") if file.is_file())
        for folder in folders:
            shutil.rmtree(folder)
        return size
