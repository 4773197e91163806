"""What changed since earlier releases: history, migration, and whether to promote the candidate."""

from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from ml.monitoring.identity import migration
from orchestration.segments.accounts import YOUNG_MONTHS, Accounts, first_that_holds
from orchestration.segments.tables import names_of

DATE = pd.ArrowDtype(pa.date32())


def dated_segments(segments: pd.DataFrame, as_of: date) -> pd.DataFrame:
    """The rows that this extract adds to `segment_history`."""
    today = segments[["account_id", "segment_id", "segment_name", "model_id", "account_status"]].copy()
    today.insert(1, "as_of_date", pd.array(pa.repeat(as_of, len(today)), dtype=DATE))
    return today


def earlier_date(dates: list[date], as_of: date, model_changed: bool) -> date | None:
    """After a refit, what matters is who the new model moves, so the same date counts too."""
    return max((day for day in dates if day < as_of or (model_changed and day == as_of)), default=None)


def migration_table(
    before: pd.DataFrame, then: date | None, segments: pd.DataFrame, accounts: Accounts
) -> pd.DataFrame:
    as_of = accounts.as_of
    elapsed = 12 * (as_of.year - then.year) + as_of.month - then.month if then else 0
    is_young = accounts.months_open - elapsed <= YOUNG_MONTHS
    cohort = pd.Series(np.where(is_young, "young", "established"), index=is_young.index)
    then_by_id, now = before.set_index("account_id"), segments.set_index("account_id")
    table = migration(then_by_id.segment_id, now.segment_id, cohort, _changes_of_status(then_by_id, now))
    for position, side, frame in ((1, "from", before), (3, "to", segments)):
        names = frame.groupby("segment_id").segment_name.first().to_dict()
        table.insert(position, f"{side}_segment_name", names_of(table[f"{side}_segment_id"], names))
    return table.assign(
        from_as_of_date=pd.array([then] * len(table), dtype=DATE),
        to_as_of_date=pd.array([as_of] * len(table), dtype=DATE),
    )


def _changes_of_status(before: pd.DataFrame, now: pd.DataFrame) -> pd.Series:
    """For the accounts that have lost or regained their segment because of their status."""
    earlier, had_segment = before.account_status.reindex(now.index), before.segment_id.reindex(now.index).notna()
    causes = {
        "closed": (now.account_status == "closed") & (earlier != "closed"),
        "went_dormant": (now.unsegmented_reason == "dormant") & ((earlier != "dormant") | had_segment),
        "came_back": earlier.isin(["closed", "dormant"]) & ~had_segment & now.account_status.isin(["active", "new"]),
    }
    return first_that_holds(causes, now.index)


def promotion_advice(
    drift: pd.DataFrame, profiles: pd.DataFrame, min_share: float, agreement: float
) -> tuple[bool, str]:
    drifting, shrunken = drift.feature[drift.status != "ok"].tolist(), shrunken_segments(profiles, min_share)
    reasons = [f"{', '.join(drifting)} {'has' if len(drifting) == 1 else 'have'} drifted"] if drifting else []
    reasons += [f"“{name}” has nearly emptied" for name in shrunken]
    reasons += [
        f"the name “{n}” no longer fits" for n in profiles.segment_name[~profiles.name_still_fits] if n not in shrunken
    ]
    effect = f"A fresh model would move {1 - agreement:.0%} of the segmented accounts."
    if reasons:
        return True, f"Consider a fresh model, by `berka promote`: {', and '.join(reasons)}. {effect}"
    return False, f"Keep the active model: no feature has drifted, and every segment still holds. {effect}"


def shrunken_segments(profiles: pd.DataFrame, min_share: float) -> list[str]:
    return profiles.segment_name[(profiles.population_share < min_share) | (profiles.population_size == 0)].tolist()
