"""The accounts of one extract, and which of them can be segmented."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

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
    changes: pd.DataFrame | None = None
    """The table `behavior_changes`. A release in format 1 has none to promote."""
    a_year_ago: pd.DataFrame | None = None
    """The table `accounts_a_year_ago`; likewise."""

    @cached_property
    def status(self) -> pd.Series:
        causes = {
            "closed": self.features.has_closed,
            "dormant": self.features.has_gone_dormant,
            "new": self.months_open < self.settings.min_observed_months,
        }
        return first_that_holds(causes, self.features.index).fillna("active")

    @cached_property
    def months_open(self) -> pd.Series:
        """Calendar months from the opening to the as-of date, counting both ends."""
        opened = self.context.set_index("account_id").opened_date.dt
        return (12 * (self.as_of.year - opened.year) + self.as_of.month - opened.month + 1).astype(int)

    @cached_property
    def unsegmented_reasons(self) -> pd.Series:
        return unsegmented_reasons(self.features, self.settings)

    @cached_property
    def usable(self) -> pd.DataFrame:
        return self.features[self.unsegmented_reasons.isna()]

    @property
    def training(self) -> pd.DataFrame:
        return training_rows(self.usable, self.settings)

    @property
    def sample(self) -> pd.DataFrame:
        return evidence_rows(self.usable, self.settings)


def exclusions(columns: Mapping[str, Any], settings: ModelSettings) -> dict[str, Any]:
    """Who gets no segment, by reason, as far as these columns show. They may be pandas' or sqlglot's."""
    months = settings.min_observed_months
    tests: dict[str, tuple[str, Callable]] = {
        "closed": ("has_closed", lambda flag: flag),
        "dormant": ("has_gone_dormant", lambda flag: flag),
        "no transactions": ("transaction_count", lambda count: count < 1),
        f"observed for under {months} months": ("observed_months", lambda observed: observed < months),
    }
    if settings.segment_dormant:
        del tests["dormant"]
    return {reason: test(columns[name]) for reason, (name, test) in tests.items() if name in columns}


def unsegmented_reasons(frame: pd.DataFrame, settings: ModelSettings) -> pd.Series:
    """The first reason that applies, or NULL. Nothing is imputed."""
    causes = exclusions(frame, settings)
    causes |= {f"{name} is undefined": frame[name].isna() for name in settings.features}
    return first_that_holds(causes, frame.index)


def first_that_holds(causes: dict[str, pd.Series], index: pd.Index) -> pd.Series:
    first = np.select([rows.to_numpy(bool, na_value=False) for rows in causes.values()], range(len(causes)), -1)
    return pd.Series(pd.Categorical.from_codes(first, list(causes)), index=index).astype("str")


def comparable(
    training: pd.DataFrame, current: pd.DataFrame, settings: ModelSettings
) -> tuple[str, pd.DataFrame, pd.DataFrame]:
    """Accounts of like age from both, so that a bank that is simply getting older does not seem to drift."""
    # No account is observed for longer than the window, so one that fills it counts as established.
    young_months = min(YOUNG_MONTHS, (settings.window_months or np.inf) - 1)
    for cohort, is_young in (("established", False), ("young", True)):
        then, now = (frame[(frame.observed_months <= young_months) == is_young] for frame in (training, current))
        if min(len(then), len(now)) >= settings.min_rows:
            return cohort, then, now
    return "all", training, current
