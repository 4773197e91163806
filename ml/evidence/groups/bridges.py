"""The check that no bridge crosses a valley.

Seen from the side, the two arms of a U show a deep dip, although the bend joins them. The bend's points are few, but
as crowded as those of the arms. In a real valley the points are both few and far apart.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import digamma

from ml.evidence.groups.dip import Window
from ml.evidence.groups.valley import Valley

# Negentropy in nats, of a set that is plainly a cloud and of one that plainly winds. An arc has about 1.
CLOUD, WINDING = 0.2, 0.55
# The density in the trough, as a share of that on the lower peak, above which it is a bridge. A bridge has about 1,
# but a thin curve looks sparser than it is where few points sample it, so winding sets must show much less.
DENSITY_LIMITS = (0.68, 0.28)
# A curve seen end-on also has false peaks, against which a chance gap looks significant.
MAX_P_IF_WINDING = 1e-10
MIN_PROBES = 8
MAX_PROBES = 300


def is_bridged(first: np.ndarray, second: np.ndarray, valley: Valley) -> bool:
    """Whether the points in the trough between two sets are too crowded for a valley."""
    positions, dip = valley.axis.positions, valley.dip
    trough = _within(positions, dip.trough)
    # The trough's outer half holds the sparse fringes of both sets. If it is empty, which on a curve can be chance,
    # the nearest points still show whether the curve goes on as dense as ever.
    probes = _nearest_the_trough(valley, len(trough) // 2)
    for plane in _planes(first, second, valley):
        negentropy = max(_negentropy(plane[: len(first)]), _negentropy(plane[len(first) :]))
        if negentropy >= WINDING and dip.p_value > MAX_P_IF_WINDING:
            return True
        if negentropy < WINDING and len(trough) < MIN_PROBES:
            continue
        tree = KDTree(plane)
        peak = min(_local_density(tree, plane[_within(positions, window)]) for window in dip.peaks)
        if _local_density(tree, plane[probes]) > np.interp(negentropy, (CLOUD, WINDING), DENSITY_LIMITS) * peak:
            return True
    return False


def _planes(first: np.ndarray, second: np.ndarray, valley: Valley) -> list[np.ndarray]:
    """The points along the axis and along each direction across it in which a bend may lie.

    Those are the two widest. Since noise can be as wide, they are also the column in which the points near the trough
    differ most from all, by the earth mover's distance.
    """
    points = np.concatenate([first, second])
    way = second.mean(axis=0) - first.mean(axis=0)
    across = points - np.outer(valley.axis.place(points), way / (way @ valley.axis.gradient))
    across -= across.mean(axis=0)
    variances, directions = np.linalg.eigh(across.T @ across / len(across))
    directions = directions[:, variances > 1e-9 * points.var(axis=0).sum()]
    if directions.shape[1] > 1:
        near = across[_nearest_the_trough(valley, len(points) // 10)]
        usual = np.quantile(across, (np.arange(len(near)) + 0.5) / len(near), axis=0)
        column = np.abs(np.sort(near, axis=0) - usual).mean(axis=0).argmax()
        directions = np.c_[directions[:, -2:], np.eye(len(way))[column]]
    along = valley.axis.positions / np.linalg.norm(valley.axis.gradient)
    return [np.c_[along, across @ direction] for direction in directions.T]


def _nearest_the_trough(valley: Valley, count: int) -> np.ndarray:
    return np.argsort(np.abs(valley.axis.positions - np.mean(valley.dip.trough)))[: max(MIN_PROBES, count)]


def _local_density(tree: KDTree, points: np.ndarray) -> float:
    """The typical density at the points, up to a constant, from the distance to their second and third neighbours."""
    distances = tree.query(_thin(points), k=[3, 4])[0]
    return float(np.exp(-2 * np.log(distances + 1e-12).mean()))


def _negentropy(plane: np.ndarray) -> float:
    """How much less room the points take up than a normal cloud of the same covariance (Kozachenko-Leonenko)."""
    white = _whiten(_thin(plane))
    # A few strays would inflate the covariance, and so make any cloud look thin.
    radii = np.linalg.norm(white, axis=1)
    white = _whiten(white[radii <= np.quantile(radii, 0.95)])
    distances = KDTree(white).query(white, k=[3])[0]
    entropy = digamma(len(white)) - digamma(2) + np.log(np.pi * distances**2 + 1e-12).mean()
    return float(np.log(2 * np.pi * np.e) - entropy)


def _whiten(plane: np.ndarray) -> np.ndarray:
    centred = plane - plane.mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred / len(plane))
    return centred @ directions / np.sqrt(variances.clip(1e-12))


def _within(positions: np.ndarray, window: Window) -> np.ndarray:
    return np.flatnonzero((positions >= window[0]) & (positions < window[1]))


def _thin(points: np.ndarray) -> np.ndarray:
    """At most `MAX_PROBES` of the points, drawn at random: taking every n-th of sorted rows would even them out."""
    return points[np.random.default_rng(0).permutation(len(points))[:MAX_PROBES]]
