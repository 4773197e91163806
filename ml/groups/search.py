"""The search for separated groups: split the table where it has a valley, then look again inside each part."""

from collections.abc import Iterator

import numpy as np
from sklearn.cluster import KMeans

from ml.groups.gaps import split_at_gap
from ml.groups.merge import Standard, split_at_walls
from ml.groups.scale import Table, standardise
from ml.groups.views import cut_at_deepest_dip, telling_columns

SEARCH_ALLOWANCE = 1000
MIN_GROUP = 10
MAX_PIECES = 20
POINTS_PER_PIECE = 20


def search_groups(table: Table, rng: np.random.Generator, alpha: float, min_share: float) -> np.ndarray:
    """Each row's group, numbered from the largest."""
    count = len(table.points)
    standard = Standard(alpha / SEARCH_ALLOWANCE, max(MIN_GROUP, int(np.ceil(min_share * count))))
    groups, waiting = [], [np.arange(count)]
    while waiting:
        rows = waiting.pop()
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
        yield split_at_walls(few, few_mild, _pieces(few, MAX_PIECES, rng), standard)
        yield split_at_walls(few, few_mild, _pieces(few, 6, rng), standard)
        yield split_at_gap(few_mild, standard, rng)
    yield split_at_walls(points, mild, cut_at_deepest_dip(points, rng), standard)
    if not telling.all():
        yield split_at_walls(points, mild, _pieces(points, 8, rng), standard)


def _pieces(view: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    count = int(np.clip(len(view) // POINTS_PER_PIECE, 2, most))
    return KMeans(count, n_init=1, max_iter=30, random_state=int(rng.integers(2**31))).fit_predict(view)
