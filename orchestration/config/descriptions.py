"""What each published table and column means. These become the database's comments and docs/tables.md."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from orchestration.config import features, package

# The tables that have a median or a rate of each feature.
PROFILES = ("segment_profiles", "natural_groups")


@dataclass(frozen=True)
class GoldTable:
    description: str
    grain: list[str]
    """The columns that identify a row; none for a table of one row."""
    columns: dict[str, str]


@cache
def gold_tables() -> dict[str, GoldTable]:
    from_dbt = {
        name: GoldTable(model["description"], _grain(model), {c["name"]: c["description"] for c in model["columns"]})
        for name, model in features.gold_models().items()
        if "columns" in model
    }
    from_dbt["accounts_a_year_ago"].columns.update(_earlier_features())
    described = package.read_yaml(package.HERE / "config/gold_tables.yml")
    own = {name: GoldTable(**table) for name, table in described["tables"].items()}
    for name in PROFILES:
        own[name].columns.update(_feature_statistics())
    return from_dbt | own


def median_columns(names: Iterable[str]) -> dict[str, str]:
    """The columns that these features have in the profiles."""
    return {f"median_{name}": f"The median of {name} among its accounts." for name in names}


def _grain(model: dict) -> list[str]:
    return model.get("config", {}).get("meta", {}).get("grain", ["account_id"])


def _feature_statistics() -> dict[str, str]:
    return median_columns(features.catalogue()) | {
        f"rate_{name}": f"The share of its accounts for which {name} is true." for name in features.flags()
    }


def _earlier_features() -> dict[str, str]:
    return {
        name: f"Its {name} on the start date."
        for name in features.catalogue()
        if name not in ("median_balance", "makes_leasing_payments")
    }
