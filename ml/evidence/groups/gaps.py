"""The test for a nearly empty gap of any shape, such as that between two rings, which no flat valley fits into."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from scipy.special import gammaincc
from sklearn.metrics import pairwise_distances_argmin

from ml.evidence.groups.merge import Thresholds

# All distances between the points are held at once.
MAX_POINTS = 1200
# A chain must be this many points thick to join two sides. 1 finds the narrowest gaps, 4 those with strays in them.
CHAIN_WIDTHS = (1, 4)
MIN_SIDE = 30
# The p-value limit allows for the many valleys that a search tries. This test counts its own tries, and needs less.
LENIENCY = 100


def split_at_gap(points: np.ndarray, thresholds: Thresholds, rng: np.random.Generator) -> np.ndarray:
    """Each point's side, 0 or 1, of the widest convincing gap; all 0 if there is none."""
    sample = points[rng.permutation(len(points))[:MAX_POINTS]]
    min_size = max(MIN_SIDE, thresholds.min_size * len(sample) / len(points))
    if len(sample) >= 2 * min_size:
        distances = squareform(pdist(sample))
        for width in CHAIN_WIDTHS:
            if sides := _find_gap(distances, width, thresholds.max_p_value, min_size):
                nearest = pairwise_distances_argmin(points, sample[np.concatenate(sides)])
                return (nearest >= len(sides[0])).astype(int)
    return np.zeros(len(points), dtype=int)


def _find_gap(distances: np.ndarray, width: int, max_p_value: float, min_size: float) -> list[np.ndarray]:
    """The two sides of the last step of single linkage that is too long to be chance; empty if none is.

    A ball as wide as the step usually holds some number of points, half of them on the side that faces the gap. On a
    thin curve, where chance gaps are widest, finding fewer than `width` of those has a Poisson probability.
    """
    reach = np.partition(distances, width, axis=1)[:, width]
    links = linkage(squareform(np.maximum(distances, np.maximum.outer(reach, reach)), checks=False), "single")
    count = len(distances)
    sizes = np.r_[np.ones(count), links[:, 3]]
    children = links[:, :2].astype(int)
    for step in np.flatnonzero(sizes[children].min(axis=1) >= min_size)[::-1]:
        sides = [_leaves(children, node) for node in children[step]]
        usual = min(np.median((distances[np.ix_(side, side)] < links[step, 2]).sum(axis=1)) for side in sides)
        if gammaincc(width, usual / 2) * count <= max_p_value * LENIENCY:
            return sides
    return []


def _leaves(children: np.ndarray, node: int) -> np.ndarray:
    """The points under a node of a linkage tree."""
    count, leaves, waiting = len(children) + 1, [], [node]
    while waiting:
        node = waiting.pop()
        if node < count:
            leaves.append(node)
        else:
            waiting.extend(children[node - count])
    return np.array(leaves)
