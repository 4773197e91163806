"""Ways of looking at a table in which groups stand out. They only propose subclusters; the tests decide."""

import numpy as np
from scipy.special import chdtri

from ml.evidence.groups.dip import Dip, find_dip

BIN_EDGES = [0.05, 0.25, 0.5, 0.75, 0.95]
BINS = len(BIN_EDGES) + 1
PROMISING_SCORE = 3.0
# With fewer rows, independent components find a dip in any noise.
ROWS_PER_COLUMN = 20


def informative_columns(points: np.ndarray) -> np.ndarray:
    """Which columns may carry groups. One that has a single peak and is independent of the others cannot."""
    statistics = dependence(points, points)
    np.fill_diagonal(statistics, 0)
    informative = statistics.max(axis=1) > chdtri((BINS - 1) ** 2, 0.2 / points.shape[1])
    informative[~informative] = [_dip_along(column)[1].score >= PROMISING_SCORE for column in points.T[~informative]]
    return informative


def dependence(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Chi-squared for each column of `first` against each of `second`. Unlike a correlation, it notices rings."""
    left, right = _bins(first), _bins(second)
    expected = np.outer(left.sum(axis=0), right.sum(axis=0)) / len(first)
    cells = (left.T @ right - expected) ** 2 / expected.clip(1)
    return cells.reshape(first.shape[1], BINS, second.shape[1], BINS).sum(axis=(1, 3))


def cut_along_best_line(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Subclusters cut along the column or independent component whose own density dips the most.

    K-means cuts where the spread is largest, and so misses groups that differ in a narrow direction.
    """
    candidates = points
    if len(points) >= ROWS_PER_COLUMN * points.shape[1]:
        candidates = np.c_[points, _independent_components(points, rng)]
    line = max(candidates.T, key=lambda candidate: _dip_along(candidate)[1].score)
    return _cut_at_dips(line)


def _cut_at_dips(line: np.ndarray) -> np.ndarray:
    """A subcluster per value, with a cut at every promising dip."""
    subclusters = np.zeros(len(line), dtype=int)
    positions, dip = _dip_along(line)
    if dip.score >= PROMISING_SCORE:
        beyond = positions > np.mean(dip.trough)
        subclusters[~beyond] = _cut_at_dips(line[~beyond])
        subclusters[beyond] = _cut_at_dips(line[beyond]) + subclusters.max() + 1
    return subclusters


def _bins(points: np.ndarray) -> np.ndarray:
    """An indicator for each quantile bin of each column."""
    binned = (points > np.quantile(points, BIN_EDGES, axis=0)[:, None]).sum(axis=0)
    return np.eye(BINS, dtype=np.float32)[binned].reshape(len(points), -1)


def _dip_along(line: np.ndarray) -> tuple[np.ndarray, Dip]:
    low, high = np.quantile(line, [0.01, 0.99])
    positions = (line - low) / max(high - low, 1e-12)
    return positions, find_dip(positions)


def _independent_components(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """FastICA with a fixed number of steps. Normal directions never converge, and scikit-learn's warns about that."""
    variances, axes = np.linalg.eigh(points.T @ points / len(points))
    kept = variances > 1e-6
    white = points @ (axes[:, kept] / np.sqrt(variances[kept]))
    rotation = np.linalg.qr(rng.normal(size=(kept.sum(), kept.sum())))[0]
    for _ in range(30):
        squashed = np.tanh(white @ rotation)
        left, _, right = np.linalg.svd(white.T @ squashed / len(white) - rotation * (1 - squashed**2).mean(axis=0))
        rotation = left @ right
    return white @ rotation
