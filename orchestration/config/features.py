"""The feature catalogue, read from the dbt model's own descriptions."""

import re
from dataclasses import dataclass
from functools import cache

from orchestration.config import package

MODEL_FEATURES = (
    "transactions_per_observed_month",
    "average_inflow",
    "inflow_to_outflow_ratio",
    "average_balance",
    "negative_balance_share",
    "cash_deposit_share",
    "cash_withdrawal_share",
    "transaction_diversity",
    "service_diversity",
)
EXTRA_FEATURES = ("average_outflow", "balance_std", "incoming_transfer_share", "account_tenure_months")


@dataclass(frozen=True)
class Feature:
    description: str
    label: str
    unit: str = ""
    note: str = ""


def gold_models() -> dict[str, dict]:
    return {model["name"]: model for model in package.read_yaml(package.DBT_PROJECT / "models/gold/gold.yml")["models"]}


@cache
def catalogue() -> dict[str, Feature]:
    columns = gold_models()["customer_behavior_features"]["columns"]
    return {column["name"]: _feature(column) for column in columns if column["name"] != "account_id"}


def labels() -> dict[str, str]:
    return {name: feature.label for name, feature in catalogue().items()}


def flags() -> list[str]:
    return [name for name, feature in catalogue().items() if feature.unit == "flag"]


def in_words(value: float, unit: str, more_digits: int = 0) -> str:
    """A feature's value, rounded for reading. A number of unknown unit may be a year, which takes no comma."""
    if unit in ("share", "flag"):
        return f"{value:.{more_digits + (0 < abs(value) < 0.1)}%}"
    if abs(value) < 100 or abs(value) >= 1e15:
        return f"{value:.{3 + more_digits}g}"
    return f"{value:{',' if unit or abs(value) >= 10_000 else ''}.{more_digits}f}"


def side_by_side(first: float, second: float, unit: str) -> tuple[str, str]:
    """With as many digits as it takes to show that they differ."""
    pairs = [(in_words(first, unit, digits), in_words(second, unit, digits)) for digits in range(12)]
    return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])


def with_labels(text: str) -> str:
    """A sentence from a table, with the features' names turned into words."""
    known = labels()
    return re.sub(r"\w+", lambda word: known.get(word[0], word[0]), text)


def _feature(column: dict) -> Feature:
    meta = {"label": column["name"].replace("_", " "), **column.get("config", {}).get("meta", {})}
    return Feature(column.get("description", ""), meta["label"], meta.get("unit", ""), meta.get("note", ""))
