"""The search for separated groups: split the table where it has a valley, then look again inside each part."""

from collections.abc import Iterator

import numpy as np

from ml.evidence.groups.gaps import split_at_gap
from ml.evidence.groups.merge import Thresholds, split_at_valleys
from ml.evidence.groups.projections import cut_along_best_line, informative_columns
from ml.evidence.groups.scale import Observations, standardise
from ml.evidence.groups.subclusters import kmeans_subclusters, mixture_subclusters

# The search tries many partitions, directions and windows, so one test must pass at alpha divided by this. The number
# is empirical: tests/benchmarks/verdicts.py measures the share of false discoveries that it leaves.
SEARCH_ALLOWANCE = 1000
MIN_GROUP = 10
MANY_SUBCLUSTERS, FEW_SUBCLUSTERS = 20, 8


def search_groups(table: Observations, rng: np.random.Generator, alpha: float, min_share: float) -> np.ndarray:
    """Each row's group, numbered from the largest."""
    count = len(table.points)
    min_size = max(MIN_GROUP, int(np.ceil(min_share * count)))
    groups, waiting = [], [np.arange(count)]
    while waiting:
        rows = waiting.pop()
        # Parts share the tolerated error by size, or it would add up over a table with many groups.
        thresholds = Thresholds(alpha / SEARCH_ALLOWANCE * len(rows) / count, min_size)
        attempts = _attempts(table.points[rows], table.confirming[rows], thresholds, rng)
        parts = next((parts for parts in attempts if parts.any()), None)
        if parts is None:
            groups.append(rows)
        else:
            waiting += [rows[parts == part] for part in range(parts.max() + 1)]

    point_groups = np.empty(count, dtype=int)
    for group, rows in enumerate(sorted(groups, key=len, reverse=True)):
        point_groups[rows] = group
    return point_groups[table.point_of_row]


def _attempts(
    points: np.ndarray, confirming: np.ndarray, thresholds: Thresholds, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Each way of splitting the points in turn, as a part per point; all 0 where it finds no valley."""
    if len(points) < 2 * thresholds.min_size or points.shape[1] == 0:
        return
    points, confirming = standardise(points), standardise(confirming)
    informative = informative_columns(points)
    if informative.any():
        few, few_confirming = points[:, informative], confirming[:, informative]
        yield split_at_valleys(few, few_confirming, kmeans_subclusters(few, MANY_SUBCLUSTERS, rng), thresholds)
        yield split_at_valleys(few, few_confirming, mixture_subclusters(few, FEW_SUBCLUSTERS, rng), thresholds)
        yield split_at_gap(few_confirming, thresholds, rng)
    yield split_at_valleys(points, confirming, cut_along_best_line(points, rng), thresholds)
    # A small group can leave too faint a trace on its columns for them to count as informative.
    if not informative.all():
        yield split_at_valleys(points, confirming, kmeans_subclusters(points, FEW_SUBCLUSTERS, rng), thresholds)
