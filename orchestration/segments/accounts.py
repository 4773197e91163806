"""The accounts of one extract, and which of them can be segmented."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from ml.segmentation.preprocessing import evidence_rows, training_rows
from orchestration.config.settings import ModelSettings
from orchestration.segments.user_tables import UserTables

# Up to this age, accounts differ from the others by age alone.
YOUNG_MONTHS = 12


@dataclass(frozen=True)
class Accounts:
    features: pd.DataFrame
    """Every account, indexed and ordered by `account_id`."""
    context: pd.DataFrame
    as_of: date
    is_synthetic: bool
    settings: ModelSettings
    user_tables: UserTables = field(default_factory=UserTables)
    history_from: date | None = None
    corrected_from: date | None = None
    """The first day of the extract, if that corrects a past month."""

    @cached_property
    def unsegmented_reasons(self) -> pd.Series:
        return unsegmented_reasons(self.features, list(self.settings.features), self.settings.min_observed_months)

    @cached_property
    def usable(self) -> pd.DataFrame:
        return self.features[self.unsegmented_reasons.isna()]

    @property
    def training(self) -> pd.DataFrame:
        return training_rows(self.usable, self.settings)

    @property
    def sample(self) -> pd.DataFrame:
        return evidence_rows(self.usable, self.settings)


def unsegmented_reasons(frame: pd.DataFrame, features: list[str], min_months: int) -> pd.Series:
    """The first reason that applies, or NULL. Nothing is imputed."""
    causes = {}
    if "transaction_count" in frame:
        causes["no transactions"] = frame.transaction_count == 0
    if "observed_months" in frame:
        causes[f"observed for under {min_months} months"] = frame.observed_months < min_months
    causes |= {f"{name} is undefined": frame[name].isna() for name in features}
    first = np.select([rows.to_numpy(bool, na_value=False) for rows in causes.values()], range(len(causes)), -1)
    return pd.Series(pd.Categorical.from_codes(first, list(causes)), index=frame.index).astype("str")


def comparable(training: pd.DataFrame, current: pd.DataFrame, enough: int) -> tuple[str, pd.DataFrame, pd.DataFrame]:
    """Accounts of like age from both, so that a bank that is simply getting older does not seem to drift."""
    for cohort, is_young in (("established", False), ("young", True)):
        then, now = (frame[(frame.observed_months <= YOUNG_MONTHS) == is_young] for frame in (training, current))
        if min(len(then), len(now)) >= enough:
            return cohort, then, now
    return "all", training, current
