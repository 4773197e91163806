"""Spikes: single values that hold far more rows than their neighbours. They make rules, never groups."""

import numpy as np

# How many times the rows of the fuller neighbouring value make a spike, and a heap inside a fine scale.
SPIKE_RATIO, HEAP_RATIO = 3.0, 1.3
FEW_LEVELS = 10
# A spike's stand-in is drawn around the nearest rows of a pool, whose size keeps the work linear in rows.
DONOR_POOL, NEAREST_DONORS = 1000, 20
# In standard deviations of the column.
MIN_BLUR = 0.3
BLOCK_ROWS = 2000


def spike_values(column: np.ndarray) -> np.ndarray:
    """The values that tower over those beside them. Both values of a binary column count."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) <= 2:
        return values
    padded = np.pad(counts, 1)
    beside = np.maximum(padded[:-2], padded[2:])
    is_spike = counts > SPIKE_RATIO * beside + 3
    if len(values) > FEW_LEVELS:
        # Inside a fine scale neighbours hold about as many rows as each other, so a lesser heap stands out too.
        is_spike[1:-1] |= (counts > HEAP_RATIO * beside + 3 * np.sqrt(counts))[1:-1]
    return values[is_spike]


def fill_spikes(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Replace each NaN by a value like those of similar rows, so that being on a spike sets no row apart.

    A value drawn from the whole column would do on one cloud, but among real groups it would pair one group's value
    with another's row, and so invent groups.
    """
    missing = np.isnan(points)
    filled = points.copy()
    pool = rng.permutation(len(points))[:DONOR_POOL]
    incomplete = np.flatnonzero(missing.any(axis=1))
    for start in range(0, len(incomplete), BLOCK_ROWS):
        rows = incomplete[start : start + BLOCK_ROWS]
        distances = _distances(points[rows], points[pool], rng)
        for column in np.flatnonzero(missing[rows].any(axis=0)):
            takers, donors = missing[rows, column], ~missing[pool, column]
            choice = min(NEAREST_DONORS, int(donors.sum()))
            nearest = np.argpartition(distances[takers][:, donors], choice - 1, axis=1)[:, :choice]
            offered = points[pool[donors], column][nearest]
            # A donor's own value, taken by many rows, would be a new spike.
            filled[rows[takers], column] = rng.normal(offered.mean(axis=1), offered.std(axis=1).clip(MIN_BLUR))
    return filled


def _distances(rows: np.ndarray, pool: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Squared distances over the columns that each row has; a donor's gap costs what a random value would."""
    known, rows = ~np.isnan(rows), np.nan_to_num(rows)
    squares = np.where(np.isnan(pool), 1.0, pool**2)
    distances = known @ squares.T - 2 * rows @ np.nan_to_num(pool).T
    # Without noise to break ties, all the rows that have nothing to compare would share the same few donors.
    return distances + 1e-6 * rng.random(distances.shape, dtype=np.float32)
