"""Keeping segments recognisable: which refitted segment is which, and who moved between two assignments."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment


def inherit_ids(
    labels: pd.Series, k: int, published: Iterable[pd.Series], first_unused: int, min_jaccard: float
) -> np.ndarray:
    """The id for each of the labels 0..k-1, by optimal matching with published assignments, the newest first.

    An id stands for the rows that it had when it was last published.
    """
    overlaps = pd.DataFrame(index=range(k))
    for assignment in published:
        overlaps = overlaps.join(_jaccard(labels, assignment).drop(columns=overlaps.columns, errors="ignore"))
    # Pairs that are too weak to count must not pull the matching away from one that does.
    jaccard = overlaps.where(overlaps >= min_jaccard, 0).to_numpy(float)
    ids = np.full(k, -1)
    for row, column in zip(*linear_sum_assignment(jaccard, maximize=True), strict=True):
        if jaccard[row, column]:
            ids[row] = overlaps.columns[column]
    ids[ids < 0] = first_unused + np.arange((ids < 0).sum())
    return ids


def _jaccard(labels: pd.Series, published: pd.Series) -> pd.DataFrame:
    """Of each label with each id, on the rows that both series have."""
    both = pd.concat({"label": labels, "published": published.dropna().astype(int)}, axis=1, join="inner")
    shared = pd.crosstab(both.label, both.published)
    return shared / (np.add.outer(shared.sum(axis=1).to_numpy(), shared.sum().to_numpy()) - shared)


def migration(before: pd.Series, after: pd.Series, cohort: pd.Series, known: pd.Series | None = None) -> pd.DataFrame:
    """Counts per cohort, from- and to-segment. Every key of either series counts once; a missing id is unsegmented.

    `known` names the movement of keys for which the caller knows more than the ids show.
    """
    keys = before.index.union(after.index)
    moves = pd.DataFrame(
        {
            "from_segment_id": before.reindex(keys).astype("Int64"),
            "to_segment_id": after.reindex(keys).astype("Int64"),
            "cohort": cohort.reindex(keys),
        }
    )
    kinds = {
        "new": ~keys.isin(before.index),
        "gone": ~keys.isin(after.index),
        "unsegmented": moves.to_segment_id.isna(),
        "newly_segmented": moves.from_segment_id.isna(),
        "stayed": (moves.from_segment_id == moves.to_segment_id).fillna(False),
    }
    moves["movement"] = np.select([np.asarray(rows, dtype=bool) for rows in kinds.values()], list(kinds), "moved")
    if known is not None:
        moves.update({"movement": known[known.index.isin(before.index)]})
    return moves.groupby(list(moves.columns), dropna=False).size().reset_index(name="accounts")
