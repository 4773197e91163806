"""Reading a release. Light on imports, because `berka sql` and `berka status` start here."""

import json
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orchestration.config import package
from orchestration.errors import DataError, UsageError
from orchestration.home import Home

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Release:
    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return _read_manifest(self.path)

    @property
    def extract(self) -> str:
        return self.manifest["extract"]["key"]

    @property
    def as_of(self) -> date:
        return date.fromisoformat(self.manifest["extract"]["as_of_date"])

    @property
    def is_synthetic(self) -> bool:
        return self.manifest["extract"]["is_synthetic"]

    @property
    def table_names(self) -> list[str]:
        return [name.removesuffix(".parquet") for name in self.manifest["checksums"] if _is_table(name)]

    def file(self, name: str) -> Path:
        """A file that the next release builds on, verified so that damage is not passed on."""
        path = self.path / name
        if not path.exists() or package.file_hash(path) != self.manifest["checksums"][name]:
            raise DataError(
                f"{path} is missing or has changed since it was published. Restore it, or run `berka rollback`."
            )
        return path

    def table(self, name: str, **equal_to: object) -> "pd.DataFrame":
        from orchestration.home.releases.frames import read_parquet

        return read_parquet(self.file(f"{name}.parquet"), **equal_to)


def current_release(home: Home) -> Release | None:
    if not home.current.exists() and not home.current.is_symlink():
        return None
    # By the manifest and not by the link, which a copy of the home may have turned into a folder.
    return Release(home.releases / _read_manifest(home.current)["release_id"])


def all_releases(home: Home) -> list[Release]:
    """Oldest first, including those that were rolled back."""
    return sorted((Release(path) for path in home.releases.glob("[0-9]*-*") if path.is_dir()), key=number)


def number(release: Release) -> int:
    return int(release.id.partition("-")[0])


def require_release(home: Home, release_id: str | None = None) -> Release:
    """The current release, or one named by its id or its number."""
    if release_id is None:
        if release := current_release(home):
            return release
        raise UsageError(f"Nothing is published in {home.path} yet. Run `berka run EXTRACT`, or name another --home.")
    releases = all_releases(home)
    for release in releases:
        if release_id == release.id or release_id.lstrip("0") == str(number(release)):
            return release
    raise UsageError(f"There is no release {release_id!r}. There are: {', '.join(r.id for r in releases) or 'none'}.")


def _is_table(name: str) -> bool:
    return name.endswith(".parquet") and "/" not in name


def _read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
    except (FileNotFoundError, ValueError):
        raise DataError(
            f"{folder / 'manifest.json'} is missing or damaged. Restore the release from a backup."
        ) from None
    if manifest["format_version"] > FORMAT_VERSION:
        raise UsageError(f"{folder} was written by a newer berka-pipeline. Upgrade this one.")
    return manifest
