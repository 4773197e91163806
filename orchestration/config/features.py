"""The feature catalogue, read from the dbt model's own descriptions."""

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


def in_words(value: float, unit: str) -> str:
    """A feature's value, rounded for reading."""
    if unit in ("share", "flag"):
        return f"{value:.1%}" if 0 < abs(value) < 0.1 else f"{value:.0%}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _feature(column: dict) -> Feature:
    meta = {"label": column["name"].replace("_", " "), **column.get("config", {}).get("meta", {})}
    return Feature(column.get("description", ""), meta["label"], meta.get("unit", ""), meta.get("note", ""))
