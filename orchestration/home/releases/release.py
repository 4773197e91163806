"""Reading a release. Light on imports, because `berka sql` and `berka status` start here."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orchestration.config import package
from orchestration.config.descriptions import GoldTable
from orchestration.errors import HomeError, UsageError

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 2
DATABASE = "warehouse.duckdb"
PRUNED = "pruned"
REMEDY = "Restore it from a backup, or roll back to a release before it, with to: RELEASE in the launchpad if need be."


@dataclass(frozen=True)
class Release:
    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    @cached_property
    def manifest(self) -> dict[str, Any]:
        path = self.path / "manifest.json"
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["format_version"] > FORMAT_VERSION:
                raise UsageError(f"{self.path} was written by a newer berka-pipeline. Upgrade this one.")
            itemgetter("release_id", "previous", "made_from", "extract", "history", "checksums")(manifest)
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise HomeError(f"{path} is missing or damaged. {REMEDY}") from None
        return manifest

    @property
    def has_manifest(self) -> bool:
        try:
            return bool(self.manifest)
        except HomeError:
            return False

    @property
    def is_pruned(self) -> bool:
        """Only its manifest is left, so that the home remembers what it has published."""
        return self.path.parent.name == PRUNED

    @property
    def number(self) -> int:
        return int(self.id.partition("-")[0])

    @property
    def extract(self) -> str:
        return self.manifest["extract"]["key"]

    @property
    def as_of(self) -> date:
        return date.fromisoformat(self.manifest["extract"]["as_of_date"])

    @property
    def dates(self) -> list[date]:
        """Those of its `segment_history`."""
        return sorted(map(date.fromisoformat, self.manifest["history"]))

    @property
    def is_synthetic(self) -> bool:
        return self.manifest["extract"]["is_synthetic"]

    @property
    def table_names(self) -> list[str]:
        return list(self.table_files)

    @property
    def table_files(self) -> dict[str, list[str]]:
        return by_table(self.manifest["checksums"])

    @property
    def user_tables(self) -> dict[str, GoldTable]:
        return user_tables_of(self.manifest)

    def is_intact(self, name: str) -> bool:
        path = self.path / name
        return path.is_file() and package.file_hash(path) == self.manifest["checksums"][name]

    def file(self, name: str) -> Path:
        """A file that is built upon, verified so that damage is not passed on."""
        if not self.is_intact(name):
            raise HomeError(f"{self.path / name} is missing or has changed since it was published. {REMEDY}")
        return self.path / name

    def table(self, name: str) -> "pd.DataFrame":
        from orchestration.home.releases.frames import read_parquet

        return read_parquet(self.file(f"{name}.parquet"))


def user_tables_of(manifest: Mapping[str, Any]) -> dict[str, GoldTable]:
    """The tables that came from the user's dbt models."""
    return {name: GoldTable(**table) for name, table in manifest.get("user_tables", {}).items()}


def by_table(files: Iterable[str]) -> dict[str, list[str]]:
    """Each table's files among these: NAME.parquet, or those in a folder of that name."""
    tables: dict[str, list[str]] = {}
    for name in sorted(files):
        if (top := name.partition("/")[0]).endswith(".parquet"):
            tables.setdefault(top.removesuffix(".parquet"), []).append(name)
    return tables
