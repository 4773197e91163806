"""Whether a table has separated groups, and what lies between its segments. docs/groups.md explains the method."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ml.evidence.groups.boundaries import describe_boundaries, join_segments
from ml.evidence.groups.scale import prepare_observations
from ml.evidence.groups.search import search_groups

__all__ = ["Groups", "find_groups"]


@dataclass(frozen=True)
class Groups:
    """The separated groups of a table, and how the published segments relate to them."""

    count: int
    """How many separated groups the data supports, whatever the segments are; 1 means none."""
    row_groups: np.ndarray
    """Each row's group, from 0 (the largest) to `count - 1`."""
    segment_groups: dict[int, int]
    """A `group_id` per segment, shared by segments that no valley parts. Not the numbering of `row_groups`."""
    boundaries: pd.DataFrame
    """One row per pair of neighbouring segments."""


def find_groups(
    raw: pd.DataFrame,
    scaled: np.ndarray,
    labels: np.ndarray,
    *,
    seed: int = 42,
    alpha: float = 0.01,
    min_share: float = 0.02,
) -> Groups:
    """Count the separated groups in `raw`, and class each boundary between the segments in `labels`.

    The count depends on `raw` alone. `scaled`, the space in which the segments were fitted, says which of them are
    neighbours and which columns tell them apart. `alpha` is the tolerated chance of a false valley, and a group holds
    at least `min_share` of the rows.
    """
    values = raw.to_numpy(dtype=float)
    labels = np.asarray(labels)
    if scaled.shape != values.shape or labels.shape != (len(values),):
        raise ValueError(f"raw {values.shape}, scaled {scaled.shape} and labels {labels.shape} must have the same rows")
    if not np.isfinite(values).all():
        raise ValueError("raw must hold finite numbers only")

    rng = np.random.default_rng(seed)
    table = prepare_observations(values, rng)
    row_groups = search_groups(table, rng, alpha, min_share)
    boundaries = describe_boundaries(raw, scaled, labels, table, row_groups, alpha)
    return Groups(int(row_groups.max()) + 1, row_groups, join_segments(labels, boundaries), boundaries)
