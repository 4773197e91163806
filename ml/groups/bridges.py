"""The check that no bridge crosses a wall.

Seen from the side, the two arms of a U show a deep dip, although the bend joins them. The bend's points are few, but
as crowded as those of the arms. In a real valley the points are both few and far apart.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import digamma

from ml.groups.dip import Window
from ml.groups.scale import standardise
from ml.groups.views import telling_columns
from ml.groups.wall import Wall

# The crowding in the trough, as a share of that on the lower peak, above which it is a bridge. A bridge has about 1.
MAX_CROWDING = 0.55
# A thin curve looks sparser than it is where few points sample it, so sets of that shape must show much less.
MAX_CROWDING_IF_WINDING = 0.28
# In nats: 0 for a normal cloud, 0.35 for a square, about 1 for an arc.
WINDING_NEGENTROPY = 0.55
MIN_PROBES = 8
MAX_PROBES = 300


def is_bridged(first: np.ndarray, second: np.ndarray, wall: Wall) -> bool:
    """Whether the points in the trough between two sets are too crowded for a valley."""
    positions, dip = wall.axis.positions, wall.dip
    trough = _within(positions, dip.trough)
    # On a curve an empty trough can be chance; the nearest points then show that the curve goes on as dense as ever.
    probes = trough if len(trough) >= MIN_PROBES else np.argsort(np.abs(positions - np.mean(dip.trough)))[:MIN_PROBES]
    for plane in _planes(first, second, wall):
        winding = max(_negentropy(plane[: len(first)]), _negentropy(plane[len(first) :])) > WINDING_NEGENTROPY
        if not winding and len(trough) < MIN_PROBES:
            continue
        tree = KDTree(plane)
        peak = min(_crowding(tree, plane[_within(positions, window)]) for window in dip.peaks)
        if _crowding(tree, plane[probes]) > (MAX_CROWDING_IF_WINDING if winding else MAX_CROWDING) * peak:
            return True
    return False


def _planes(first: np.ndarray, second: np.ndarray, wall: Wall) -> list[np.ndarray]:
    """The points along the axis and along each of the two widest directions across it, where a bend would lie."""
    points = np.concatenate([first, second])
    way = second.mean(axis=0) - first.mean(axis=0)
    across = points - np.outer(wall.axis.place(points), way / (way @ wall.axis.gradient))
    # Columns of pure noise are as wide as any other, and would hide the bend.
    telling = telling_columns(standardise(points))
    across = across[:, telling] if telling.sum() > 1 else across
    across = across - across.mean(axis=0)
    variances, directions = np.linalg.eigh(across.T @ across / len(across))
    # The axis has used up one dimension, the narrowest of those that are left.
    widest = directions[:, 1:][:, variances[1:] > 1e-9][:, -2:]
    along = wall.axis.positions / np.linalg.norm(wall.axis.gradient)
    return [np.c_[along, across @ direction] for direction in widest.T]


def _crowding(tree: KDTree, points: np.ndarray) -> float:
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
