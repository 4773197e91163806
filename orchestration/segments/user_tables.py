"""The gold tables of the user's own dbt models, and the features that they add."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa

from orchestration.config.descriptions import GoldTable
from orchestration.config.features import catalogue
from orchestration.errors import DataError, UsageError
from orchestration.home.releases.frames import to_frame


@dataclass(frozen=True)
class UserTables:
    tables: dict[str, pa.Table] = field(default_factory=dict)
    descriptions: dict[str, GoldTable] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, table in self.tables.items():
            for column in table.schema:
                if pa.types.is_interval(column.type) or pa.types.is_union(column.type):
                    raise UsageError(f"Parquet has no type for {name}.{column.name}. Cast it to a number or to text.")

    def join(self, features: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
        """The built-in features, and each of `names` that is a column of one of these tables."""
        own = {name: self._column(name).reindex(features.index) for name in names if name not in catalogue()}
        return features[list(catalogue())].assign(**own)

    def describe(self, feature: str) -> str:
        table = self._table_of(feature)
        return self.descriptions[table].columns.get(feature) or f"From gold.{table}."

    def _table_of(self, feature: str) -> str:
        found = [name for name, table in self.tables.items() if {feature, "account_id"} <= set(table.column_names)]
        if len(found) > 1:
            raise UsageError(f"The feature {feature!r} is a column of both {found[0]} and {found[1]}. Rename one.")
        if not found:
            raise UsageError(
                f"{feature!r} under [model] features is neither one of berka's features nor a column of a model in "
                "dbt/models/gold/ that has an account_id. After adding a model, run the extract again."
            )
        return found[0]

    def _column(self, feature: str) -> pd.Series:
        name = self._table_of(feature)
        table = self.tables[name].select(["account_id", feature])
        kind = table[feature].type
        if not any(
            check(kind)
            for check in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
        ):
            raise UsageError(f"The feature {feature!r} of {name} is of the type {kind}, and not a number or a boolean.")
        column = to_frame(table).set_index("account_id")[feature].astype(float)
        if column.index.has_duplicates:
            raise DataError(f"{name} must have one row per account for its column {feature} to be a feature.")
        return column
