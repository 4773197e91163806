"""The search for separated groups: split the table where it has a valley, then look again inside each part."""

from collections.abc import Iterator

import numpy as np

from ml.evidence.groups.gaps import split_at_gap
from ml.evidence.groups.merge import Standard, split_at_walls
from ml.evidence.groups.pieces import kmeans_pieces, mixture_pieces
from ml.evidence.groups.scale import Table, standardise
from ml.evidence.groups.views import cut_along_best_line, telling_columns

# The search tries many partitions, directions and windows, so one test must pass at alpha divided by this. The number
# is empirical: tests/benchmarks/verdicts.py measures the share of false discoveries that it leaves.
SEARCH_ALLOWANCE = 1000
MIN_GROUP = 10
MANY_PIECES, FEW_PIECES = 20, 8


def search_groups(table: Table, rng: np.random.Generator, alpha: float, min_share: float) -> np.ndarray:
    """Each row's group, numbered from the largest."""
    count = len(table.points)
    min_size = max(MIN_GROUP, int(np.ceil(min_share * count)))
    groups, waiting = [], [np.arange(count)]
    while waiting:
        rows = waiting.pop()
        # Parts share the tolerated error by size, or it would add up over a table with many groups.
        standard = Standard(alpha / SEARCH_ALLOWANCE * len(rows) / count, min_size)
        attempts = _attempts(table.points[rows], table.mild[rows], standard, rng)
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
    points: np.ndarray, mild: np.ndarray, standard: Standard, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Each way of splitting the points in turn, as a part per point; all 0 where it finds no valley."""
    if len(points) < 2 * standard.min_size or points.shape[1] == 0:
        return
    points, mild = standardise(points), standardise(mild)
    telling = telling_columns(points)
    if telling.any():
        few, few_mild = points[:, telling], mild[:, telling]
        yield split_at_walls(few, few_mild, kmeans_pieces(few, MANY_PIECES, rng), standard)
        yield split_at_walls(few, few_mild, mixture_pieces(few, FEW_PIECES, rng), standard)
        yield split_at_gap(few_mild, standard, rng)
    yield split_at_walls(points, mild, cut_along_best_line(points, rng), standard)
    # A small group can leave too faint a trace on its columns for them to count as telling.
    if not telling.all():
        yield split_at_walls(points, mild, kmeans_pieces(points, FEW_PIECES, rng), standard)
