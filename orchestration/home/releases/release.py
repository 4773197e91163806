"""Reading a release. Light on imports, because `berka sql` and `berka status` start here."""

import json
from collections.abc import Mapping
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

FORMAT_VERSION = 1
DATABASE = "warehouse.duckdb"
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
    def number(self) -> int:
        return int(self.id.partition("-")[0])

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

    def table(self, name: str, **equal_to: object) -> "pd.DataFrame":
        from orchestration.home.releases.frames import read_parquet

        return read_parquet(self.file(f"{name}.parquet"), **equal_to)


def user_tables_of(manifest: Mapping[str, Any]) -> dict[str, GoldTable]:
    """The tables that came from the user's dbt models."""
    return {name: GoldTable(**table) for name, table in manifest.get("user_tables", {}).items()}


def _is_table(name: str) -> bool:
    return name.endswith(".parquet") and "/" not in name
