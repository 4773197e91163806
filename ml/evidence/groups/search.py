"""One search for groups: split resampled rows where they have a valley, then look again inside each part."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from ml.evidence.groups.gaps import split_at_gaps
from ml.evidence.groups.merge import Thresholds, split_at_valleys
from ml.evidence.groups.patterns import split_by_patterns
from ml.evidence.groups.projections import cut_along_best_line, informative_columns
from ml.evidence.groups.scale import Observations, prepare_observations, standardise
from ml.evidence.groups.subclusters import kmeans_subclusters

RESAMPLED_SHARE, MOST_POINTS = 0.9, 2500
MIN_GROUP = 10
# The more points, the more borders and windows a search can try. So a flat valley must pass at this number divided by
# the square of theirs. It is empirical: tests/benchmarks/verdicts.py measures the false discoveries that it leaves.
ALLOWANCE = 10


def smallest_group(rows: int, min_share: float) -> int:
    return max(MIN_GROUP, int(np.ceil(min_share * rows)))


def search(values: np.ndarray, is_category: np.ndarray, min_share: float, seed: tuple[int, int]) -> np.ndarray:
    """Each row's group. A row that was not drawn gets that of the nearest one that was."""
    rng = np.random.default_rng(seed)
    table = prepare_observations(values, is_category, rng)
    drawn = rng.permutation(len(table.points))[: min(MOST_POINTS, round(RESAMPLED_SHARE * len(table.points)))]
    labels, waiting = np.full(len(table.points), -1), [drawn]
    while waiting:
        rows = waiting.pop()
        # Parts share the tolerated error by size, or it would add up over a table with many groups.
        share, least = len(rows) / len(drawn), smallest_group(len(drawn), min_share)
        attempts = _attempts(table.take(rows), Thresholds(ALLOWANCE / max(len(drawn), 100) ** 2 * share, least), rng)
        parts = next((parts for parts in attempts if parts.any()), None)
        if parts is None:
            labels[rows] = labels.max() + 1
        else:
            waiting += [rows[parts == part] for part in np.unique(parts)]
    if labels.max() == 0:
        return np.zeros(len(values), dtype=int)
    places = np.c_[table.points, table.patterns.indicators * 2]
    labels[labels < 0] = labels[drawn][pairwise_distances_argmin(places[labels < 0], places[drawn])]
    return labels[table.point_of_row]


def _attempts(table: Observations, thresholds: Thresholds, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Each way of splitting the points in turn, as a part per point; all 0 where it finds no valley."""
    if len(table.points) < 2 * thresholds.min_size:
        return
    yield split_by_patterns(table.patterns, thresholds.min_size, rng)
    if not table.points.shape[1]:
        return
    every = standardise(table.points), standardise(table.confirming)
    informative = informative_columns(every[0])
    # One column alone would hide the bend of a U, which the others show.
    few = (every[0][:, informative], every[1][:, informative]) if informative.sum() > 1 else every
    yield split_at_gaps(*few, thresholds.min_size)
    yield split_at_valleys(*few, kmeans_subclusters(few[0], rng), thresholds)
    yield split_at_valleys(*every, cut_along_best_line(every[0], rng), thresholds)
