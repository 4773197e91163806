"""Spikes: single values that hold far more rows than their neighbours. They make rules, never groups."""

import numpy as np

SPIKE_RATIO = 3.0
DONOR_POOL = 1000
DONOR_CHOICE = 10
BLOCK_ROWS = 2000


def spike_values(column: np.ndarray) -> np.ndarray:
    """The values that tower over those beside them. Both values of a binary column count."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) <= 2:
        return values
    padded = np.pad(counts, 1)
    beside = np.maximum(padded[:-2], padded[2:])
    return values[counts > SPIKE_RATIO * beside + 3]


def fill_spikes(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Replace each NaN by the value of a similar row, so that being on a spike sets no row apart.

    A value drawn from the whole column would do on one cloud, but among real groups it would pair one group's value
    with another's row, and so invent groups.
    """
    missing = np.isnan(points)
    filled = points.copy()
    pool = points[rng.permutation(len(points))[:DONOR_POOL]]
    incomplete = np.flatnonzero(missing.any(axis=1))
    for start in range(0, len(incomplete), BLOCK_ROWS):
        rows = incomplete[start : start + BLOCK_ROWS]
        distances = _distances(points[rows], pool, rng)
        for column in np.flatnonzero(missing[rows].any(axis=0)):
            takers, donors = missing[rows, column], ~np.isnan(pool[:, column])
            choice = min(DONOR_CHOICE, donors.sum())
            nearest = np.argpartition(distances[takers][:, donors], choice - 1, axis=1)[:, :choice]
            picked = nearest[np.arange(len(nearest)), rng.integers(choice, size=len(nearest))]
            filled[rows[takers], column] = pool[donors, column][picked]
    return filled


def _distances(rows: np.ndarray, pool: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Squared distances over the columns that each row has; a donor's gap costs what a random value would."""
    known, rows = ~np.isnan(rows), np.nan_to_num(rows)
    squares = np.where(np.isnan(pool), 1.0, pool**2)
    distances = known @ squares.T - 2 * rows @ np.nan_to_num(pool).T
    # Without noise to break ties, all the rows that have nothing to compare would share the same few donors.
    return distances + 1e-6 * rng.random(distances.shape, dtype=np.float32)
