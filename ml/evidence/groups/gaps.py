"""The test for nearly empty gaps of any shape, such as that between two rings, which no flat valley fits into.

It rests on robust single linkage (Chaudhuri and Dasgupta, 2010), the tree that HDBSCAN also builds.
"""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist, squareform
from scipy.special import gammaincc

# A chain must be this many points thick to join two sides. 1 finds the narrowest gaps, 12 those with strays in them.
CHAIN_WIDTHS = (1, 4, 12)
MAX_P_VALUE = 1e-3
# The paths that a gap can take grow by about this factor with each step of its length.
PATHS_PER_STEP = 20
# Fewer points do not show how long a border is.
MIN_POINTS_FOR_BORDERS = 150


def split_at_gaps(points: np.ndarray, confirming: np.ndarray, min_size: int) -> np.ndarray:
    """Each point's part; all 0 if no gap is convincing."""
    if len(points) < 2 * min_size:
        return np.zeros(len(points), dtype=int)
    distances = squareform(pdist(confirming).astype(np.float32))
    nearest = np.sort(np.partition(distances, CHAIN_WIDTHS[-1], axis=1)[:, : CHAIN_WIDTHS[-1] + 1], axis=1)
    cores = max((_cores(distances, nearest[:, width], width, min_size) for width in CHAIN_WIDTHS), key=len)
    return _grow(cores, squareform(pdist(points))) if cores else np.zeros(len(points), dtype=int)


def _cores(distances: np.ndarray, reach: np.ndarray, width: int, min_size: int) -> list[np.ndarray]:
    """The smallest branches of the tree that a convincing gap parts from the rest."""
    cores: list[np.ndarray] = []
    links = linkage(squareform(np.maximum(distances, np.maximum.outer(reach, reach)), checks=False), "single")
    for step, sides in _large_joins(links, min_size):
        if _p_value(distances, sides, step, width) <= MAX_P_VALUE:
            cores += [side for side in sides if not any(core[0] in side for core in cores)]
    return cores


def _p_value(distances: np.ndarray, sides: list[np.ndarray], step: float, width: int) -> float:
    """Of a gap as wide as `step`, anywhere among the points.

    A ball of that radius usually holds some number of points, half of them on the side that faces the gap. Finding
    fewer than `width` of those has a Poisson probability. A long gap needs that to happen all along it.
    """
    usual = [np.median((distances[side[:: 1 + len(side) // 60]] < step).sum(axis=1)) / 2 for side in sides]
    at_one_place, length = gammaincc(width, min(usual)), 1.0
    if at_one_place * PATHS_PER_STEP < 1 and len(distances) >= MIN_POINTS_FOR_BORDERS:
        is_near = distances[np.ix_(*sides)] < 2 * step
        length = max(1, min(is_near.any(axis=1).sum() / usual[0], is_near.any(axis=0).sum() / usual[1]))
    return len(distances) * at_one_place * (at_one_place * PATHS_PER_STEP) ** (length - 1)


def _large_joins(links: np.ndarray, min_size: int) -> Iterator[tuple[float, list[np.ndarray]]]:
    """The length of each link that joins two large branches, and their points; the shortest first."""
    count, children = len(links) + 1, links[:, :2].astype(int)
    sizes, leaves, starts = np.r_[np.ones(count), links[:, 3]].astype(int), leaves_list(links), [0] * (2 * count - 1)
    for node, (left, right) in reversed(list(enumerate(children.tolist(), start=count))):
        starts[left], starts[right] = starts[node], starts[node] + sizes[left]
    for link in np.flatnonzero(sizes[children].min(axis=1) >= min_size):
        yield links[link, 2], [leaves[starts[node] : starts[node] + sizes[node]] for node in children[link]]


def _grow(cores: list[np.ndarray], distances: np.ndarray) -> np.ndarray:
    """The other points join the cores one at a time, the nearest first, as in Prim's algorithm."""
    labels, taken = np.full(len(distances), -1), np.concatenate(cores)
    labels[taken] = np.repeat(np.arange(len(cores)), list(map(len, cores)))
    is_free, links = labels < 0, taken[distances[taken].argmin(axis=0)]
    gaps = np.where(is_free, distances[taken].min(axis=0), np.inf)
    while is_free.any():
        point = gaps.argmin()
        labels[point], is_free[point], gaps[point] = labels[links[point]], False, np.inf
        is_closer = is_free & (distances[point] < gaps)
        gaps[is_closer], links[is_closer] = distances[point, is_closer], point
    return labels
