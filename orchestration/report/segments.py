"""What the report shows of the segments: their cards, pictures, outcomes, changes and outliers."""

from typing import Any

import numpy as np
import pandas as pd

from ml.outliers.signals import FLAGS
from ml.segmentation.preprocessing import sample_rows
from orchestration.config.features import side_by_side
from orchestration.report.charts import Cell, Grid, Scale, compact, dots, percent
from orchestration.report.subject import Subject, plain_rows
from orchestration.segments.outcomes import OUTCOMES
from orchestration.segments.summary import Row

MOST_POINTS, MOST_FLOWS, MOST_OUTLIERS = 1_500, 5, 5
SIGNALS = ["far from the segment's centre", "between segments", "extreme in one feature", "easily isolated"]
MOVEMENTS = {
    "stayed": "Stayed in their segment",
    "moved": "Changed segment",
    "new": "Opened since",
    "newly_segmented": "Got their first segment",
    "came_back": "Came back from dormant or closed",
    "went_dormant": "Went dormant",
    "closed": "Closed",
    "gone": "Gone from the extract",
    "unsegmented": "Have no segment for another reason",
}


def defining(s: Subject, segment: Row) -> list[tuple[str, str, str]]:
    """The features in which it differs most: a label, its value and that of all rows."""
    rows = []
    for name in s.centres.loc[segment["segment_id"]].abs().sort_values(ascending=False, kind="stable").index:
        is_rate = f"rate_{name}" in s.overall
        column, unit = (f"rate_{name}", "share") if is_rate else (f"median_{name}", s.feature(name).unit)
        if segment[column] != s.overall[column]:
            rows.append((s.feature(name).label, *side_by_side(segment[column], s.overall[column], unit)))
    return rows[:3]


def centres(s: Subject) -> Grid:
    return [
        (s.feature(name).label, {segment: Cell(f"{value:+z.1f}", value / 2.5) for segment, value in column.items()})
        for name, column in s.centres.items()
    ]


def services(s: Subject) -> Grid:
    rates = s.tables["segment_profiles"].set_index("segment_id").filter(regex="^rate_").dropna()
    return [
        (s.feature(name.removeprefix("rate_")).label, {id_: Cell(percent(rate), rate) for id_, rate in column.items()})
        for name, column in rates.items()
    ]


def outcomes(s: Subject, period: str) -> Grid:
    """Without the regions, which are many. Those that stand out are on the segments' cards."""
    table = s.tables["segment_outcomes"]
    table = table[(table.period == period) & (table.outcome != "region")]
    return [
        (
            f"{OUTCOMES[name].label}{' *' if rows.is_circular.any() else ''} "
            f"(all: {_short(name, rows.portfolio_value.iloc[0])})",
            {row.segment_id: _outcome_cell(row) for row in rows.itertuples()},
        )
        for name, rows in table.groupby("outcome", sort=False)
    ]


def _outcome_cell(row: Any) -> Cell:
    shade = 0.6 * np.sign(row.value - row.portfolio_value) if row.stands_out else 0
    return Cell(_short(row.outcome, row.value), shade, row.stands_out)


def _short(outcome: str, value: float) -> str:
    form = OUTCOMES[outcome].form
    sign = "+" if "+" in form else ""
    if "%" in form and not sign and value >= 0.0995:
        return percent(value)
    if "%" in form:
        return f"{value:{sign}z.{1 if 0 < abs(value) < 0.0995 else 0}%}"
    return compact(value, sign=sign) if sign else format(value, form)


def scatter(s: Subject, places: np.ndarray) -> tuple[str, dict[int, str]]:
    """The dots of all rows, and those of each segment."""
    shown = sample_rows(len(places), MOST_POINTS, 0)
    places, labels = places[shown], s.sample.labels[shown]
    across, up = (Scale.around(column) for column in places.T)
    return dots(across, up, *places.T), {id_: dots(across, up, *places[labels == id_].T) for id_ in s.names}


def changes_by_signal(s: Subject) -> list[Row]:
    """The adverse ones first, each with the segment that has most of its accounts."""
    names = s.tables["customer_segments"].set_index("account_id").segment_name.fillna("No segment")
    changes = s.tables["behavior_changes"]
    rows = []
    for (signal, is_adverse), ids in changes.groupby(["signal", "is_adverse"]).account_id:
        counts = names[ids].value_counts().sort_index()
        about = {"signal": signal, "is_adverse": is_adverse, "accounts": len(ids)}
        rows.append(about | {"segment_name": counts.idxmax(), "in_segment": counts.max()})
    return sorted(rows, key=lambda row: (not row["is_adverse"], -row["accounts"]))


def balance_sheet(s: Subject) -> list[Row]:
    """For each segment of either date: its accounts before, those that left and joined, and its accounts now."""
    table = s.tables["segment_migration"]
    before, now = (table.groupby(f"{side}_segment_id").accounts.sum() for side in ("from", "to"))
    stayed = table[table.movement == "stayed"].groupby("to_segment_id").accounts.sum()
    counts = pd.DataFrame({"before": before, "stayed": stayed, "now": now}).fillna(0).astype(int)
    names = table.groupby("from_segment_id").from_segment_name.first().to_dict() | s.names
    return [
        {"name": names[id_], "counts": [c.before, c.before - c.stayed, c.now - c.stayed, c.now]}
        for id_, c in counts.iterrows()
    ]


def largest_flows(s: Subject) -> list[Row]:
    moved = s.tables["segment_migration"].query("movement == 'moved'")
    flows = moved.groupby(["from_segment_name", "to_segment_name"]).accounts.sum()
    return plain_rows(flows.nlargest(MOST_FLOWS).reset_index())


def outlier_counts(s: Subject) -> dict[str, int]:
    return dict(zip(SIGNALS, s.tables["behavioral_outliers"][FLAGS].sum(), strict=True))


def top_outliers(s: Subject) -> list[Row]:
    table, profiles = s.tables["behavioral_outliers"], s.tables["segment_profiles"].set_index("segment_id")
    top = table[table.is_behavioral_outlier].nlargest(
        MOST_OUTLIERS, ["outlier_signal_count", "composite_outlier_percentile"]
    )
    rows = []
    for row in top.itertuples():
        name = row.top_robust_deviation_feature
        values = row.top_robust_feature_value, profiles.at[row.segment_id, f"median_{name}"]
        feature = s.feature(name)
        rows.append({"segment_id": row.segment_id, "label": feature.label, "pair": side_by_side(*values, feature.unit)})
    return rows
