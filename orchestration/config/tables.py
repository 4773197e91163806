"""The eight tables, as dbt_project.yml describes them."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from orchestration.config import package

# A file of this name in an extract marks it as generated.
SYNTHETIC_MARKER = "SYNTHETIC.txt"


@dataclass(frozen=True)
class Table:
    name: str
    file_names: list[str]
    columns: dict[str, list[str]]
    """Each column's usual headers."""
    required: list[str]
    needs_one_of: list[list[str]]
    essential: bool

    def missing(self, found: set[str]) -> list[str]:
        closest = min(([c for c in option if c not in found] for option in self.needs_one_of), key=len, default=[])
        return [column for column in self.required if column not in found] + closest


@cache
def dbt_vars() -> dict[str, Any]:
    return package.read_yaml(package.DBT_PROJECT / "dbt_project.yml")["vars"]


@cache
def described_tables() -> dict[str, Table]:
    return {name: _table(name, described) for name, described in dbt_vars()["tables"].items()}


def _table(name: str, described: dict) -> Table:
    columns = described["columns"]
    return Table(
        name=name,
        file_names=[name, *described.get("also", [])],
        columns={column: [column, *about.get("also", [])] for column, about in columns.items()},
        required=[column for column, about in columns.items() if not about.get("optional")],
        needs_one_of=described.get("needs_one_of", []),
        essential=described.get("essential", False),
    )
