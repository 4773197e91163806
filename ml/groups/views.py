"""Ways of looking at a table in which groups stand out. They only propose pieces; the tests decide."""

import numpy as np
from scipy.special import chdtri

from ml.groups.dip import Dip, find_dip

BIN_EDGES = [0.05, 0.25, 0.5, 0.75, 0.95]
PROMISING_SCORE = 3.0
ROWS_PER_COLUMN = 20


def telling_columns(points: np.ndarray) -> np.ndarray:
    """Which columns may carry groups. One that has a single peak and is independent of the others cannot."""
    return _related(points) | np.array([dip.score >= PROMISING_SCORE for _, dip in _dips(points)])


def cut_at_deepest_dip(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Two pieces, parted along the column or independent component whose own density dips the most.

    K-means cuts where the spread is largest, and so misses groups that differ in a narrow direction.
    """
    candidates = points
    if len(points) >= ROWS_PER_COLUMN * points.shape[1]:
        candidates = np.c_[points, _independent_components(points, rng)]
    positions, dip = max(_dips(candidates), key=lambda found: found[1].score)
    return (positions > np.mean(dip.trough)) * int(dip.score >= PROMISING_SCORE)


def _related(points: np.ndarray) -> np.ndarray:
    """Which columns depend on another, by chi-squared tests on binned ranks, which also notice curves and rings."""
    rows, columns = points.shape
    bins = len(BIN_EDGES) + 1
    binned = (points > np.quantile(points, BIN_EDGES, axis=0)[:, None]).sum(axis=0)
    indicators = np.eye(bins)[binned].reshape(rows, -1)
    totals = indicators.sum(axis=0)
    expected = np.outer(totals, totals) / rows
    cells = (indicators.T @ indicators - expected) ** 2 / expected.clip(1)
    statistics = cells.reshape(columns, bins, columns, bins).sum(axis=(1, 3))
    np.fill_diagonal(statistics, 0)
    return statistics.max(axis=1) > chdtri((bins - 1) ** 2, 0.02 / columns)


def _dips(points: np.ndarray) -> list[tuple[np.ndarray, Dip]]:
    low, high = np.quantile(points, [0.01, 0.99], axis=0)
    return [(column, find_dip(column)) for column in ((points - low) / (high - low).clip(1e-12)).T]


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
