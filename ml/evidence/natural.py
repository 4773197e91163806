"""The firm groups of a sample, carried over to all rows and described."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from ml.evidence.gather import Sample
from ml.evidence.groups import Groups
from ml.segmentation import profiles
from ml.segmentation.centres import cover
from ml.segmentation.preprocessing import scale
from ml.segmentation.rule_texts import Wording, rule_table
from ml.segmentation.rules import find_rules


def group_labels(groups: Groups, sample: Sample, preprocessing: Pipeline, rows: pd.DataFrame, seed: int) -> pd.Series:
    """By the nearest of several centres per group, as for segments that follow the groups."""
    if groups.count == 1:
        return pd.Series(0, index=rows.index)
    centres = cover(sample.scaled, groups.labels, groups.labels, seed)
    return pd.Series(centres.predict(scale(preprocessing, rows)), index=rows.index)


def describe_groups(
    groups: Groups,
    sample: Sample,
    ids: np.ndarray,
    rows: pd.DataFrame,
    assigned: pd.DataFrame,
    medians: Sequence[str],
    rates: Sequence[str],
    wording: Wording,
    seed: int,
) -> pd.DataFrame:
    """One row per group, under its id in `ids`. `assigned` has each row's `natural_group_id` and `segment_name`."""
    scaled, labels = pd.DataFrame(sample.scaled, columns=sample.raw.columns), wording.labels
    statistics = profiles.statistics(rows, assigned.natural_group_id, medians, rates)
    centres = profiles.confirmed(
        scaled.groupby(ids[groups.labels]).mean(), statistics, profiles.portfolio(rows, medians, rates)
    )
    table = pd.DataFrame(
        {
            "group_name": profiles.descriptive_names(centres, labels) if groups.count > 1 else "No separate groups",
            "defining_features": centres.apply(profiles.defining_features, axis=1) if groups.count > 1 else "",
            "support": pd.Series(groups.support, ids),
            "searches": len(groups.searches),
            "segment_spread": assigned.groupby("natural_group_id").segment_name.agg(_spread),
            "tentative_splits": pd.Series(
                [_tentative(groups, g, scaled, labels) for g in range(groups.count)], ids, "str"
            ),
        }
    )
    rules = find_rules(rows[sample.raw.columns], assigned.natural_group_id, ids.tolist(), seed)
    table = table.join(rule_table(rules, wording)).join(statistics)
    return table.rename_axis("natural_group_id").reset_index()


def _spread(segments: pd.Series) -> str:
    shares = segments.value_counts(normalize=True).sort_index().sort_values(ascending=False, kind="stable")
    return "; ".join(f"{name}: {share:.0%}" for name, share in shares[shares >= 0.005].items())


def _tentative(groups: Groups, group: int, scaled: pd.DataFrame, labels: Mapping[str, str]) -> str | None:
    """Each part is named after how it differs from the rest of its group."""
    inside = groups.labels == group
    parts = {part: support for part, support in groups.tentative.items() if inside[groups.finer == part].all()}
    if not parts:
        return None
    rows = {part: groups.finer == part for part in parts}
    shifts = pd.DataFrame({part: scaled[own].mean() - scaled[inside & ~own].mean() for part, own in rows.items()}).T
    names = profiles.descriptive_names(shifts, labels)
    return "; ".join(
        f"{names[part]} ({rows[part].sum() / inside.sum():.0%} of the group, support {parts[part]:.0%})"
        for part in parts
    )
