"""Where things are in a home, and who may read them."""

import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from orchestration.errors import UsageError

WORK_MARKER = ".made-by-berka"
RELEASE_ID = re.compile(r"\d{4,}-\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Home:
    path: Path

    def __post_init__(self) -> None:
        # DuckDB takes a backslash for a separator, and ? for the start of a query. Surrogates stand for bytes
        # that are not UTF-8.
        if re.search(r"[\\?\ud800-\udfff]", str(self.path)):
            raise UsageError(
                f"The home's path {str(self.path)!a} has a backslash or a question mark, or is not UTF-8, and "
                "DuckDB cannot keep a database there. Choose another."
            )

    @classmethod
    def locate(cls, given: Path | str | None = None) -> "Home":
        return cls(Path(given or os.environ.get("BERKA_HOME") or "data").expanduser().resolve())

    @property
    def landing(self) -> Path:
        return self.path / "extracts"

    @property
    def work(self) -> Path:
        return self.path / "work"

    @property
    def history(self) -> Path:
        return self.path / "history"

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
    def user_dbt(self) -> Path:
        """The user's dbt models and tests."""
        return self.path / "dbt"

    @property
    def record(self) -> Path:
        return self.path / "record.sqlite"

    @property
    def demo_marker(self) -> Path:
        return self.path / "DEMO.txt"

    @property
    def exists(self) -> bool:
        """Whether berka has made this folder a home. A folder called `releases` alone proves nothing."""
        return self.releases.is_dir() and (
            self.record.exists()
            or (self.dagster / ".lock").exists()
            or any(RELEASE_ID.fullmatch(path.parent.name) for path in self.releases.glob("*/manifest.json"))
        )

    def create(self) -> None:
        """Make what is missing, and close everything but the releases to other users."""
        if self.path.exists() and not self.path.is_dir():
            raise UsageError(f"The home {self.path} is a file. Name a folder with --home.")
        if (taken := self._taken_name()) and not self.exists:
            raise UsageError(
                f"{self.path} is not a home, and has a {taken.name} of its own, which a home would replace. "
                "Move it away, or name another folder with --home."
            )
        self.releases.mkdir(parents=True, exist_ok=True)
        os.close(os.open(self.record, os.O_CREAT, 0o600))
        for folder in (self.landing, self.work, self.dagster):
            folder.mkdir(mode=0o700, exist_ok=True)
        # A work/ that was there before may be the user's. The folders that berka makes in it are closed anyway.
        is_work_ours = all(os.path.lexists(path / WORK_MARKER) for path in self.work.glob("*"))
        for path in (self.record, self.landing, self.dagster, *[self.work] * is_work_ours):
            # Extracts may be delivered by another user, through a group that may write to the landing area.
            is_drop_box = path == self.landing and path.stat().st_mode & stat.S_IWGRP
            _close(path, stat.S_IRWXO | (0 if is_drop_box else stat.S_IRWXG))

    def _taken_name(self) -> Path | None:
        files = [path for path in (self.current, self.warehouse, self.record) if os.path.lexists(path)]
        inside = [path for folder in (self.releases, self.dagster) for path in folder.glob("*")]
        return next(iter(files + [path.parent for path in inside if path != self.dagster / "dagster.yaml"]), None)


def _close(path: Path, permissions: int) -> None:
    """Only what belongs to the home: not the far end of a link, nor another user's folder."""
    if not path.is_symlink() and (mode := path.stat().st_mode) & permissions:
        with suppress(PermissionError):
            path.chmod(stat.S_IMODE(mode) & ~permissions)
