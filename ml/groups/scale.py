"""A scale on which a valley belongs to the data, and not to copies, spikes, steps or a saturating transform."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr
from scipy.stats import rankdata

from ml.groups.spikes import fill_spikes, spike_values

MAX_SPIKE_SHARE = 0.7
FEW_LEVELS = 10
TOLERATED_SKEW = 0.5


@dataclass(frozen=True)
class Table:
    """The independent observations of a table, standardised, without the columns that can only make rules."""

    points: np.ndarray
    point_of_row: np.ndarray


def neutral_scale(values: np.ndarray, rng: np.random.Generator) -> Table:
    """Put the rows on the scale on which valleys are tested."""
    values, point_of_row = _observations(values)
    on_spike = np.column_stack([np.isin(column, spike_values(column)) for column in values.T])
    usable = [j for j, spiked in enumerate(on_spike.T) if _usable(values[~spiked, j], len(values))]
    values, on_spike = values[:, usable], on_spike[:, usable]
    points = np.full(values.shape, np.nan)
    if usable:
        offsets = _offsets(values, rng)
        for j, kept in enumerate(~on_spike.T):
            points[kept, j] = standardise(_unskew(_spread(values[kept, j], offsets[kept, j])))
    return Table(fill_spikes(points, rng), point_of_row)


def standardise(points: np.ndarray) -> np.ndarray:
    """Centre each column and give it unit spread; a constant column becomes 0."""
    spread = points.std(axis=0)
    return (points - points.mean(axis=0)) / np.where(spread > 0, spread, 1.0)


def _observations(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort the rows, so that their order is of no account, and count copies of a row once.

    Equal rows are copies if the columns are too fine for chance to explain them; on a coarse lattice they are evidence.
    """
    distinct, inverse, counts = np.unique(values, axis=0, return_inverse=True, return_counts=True)
    levels = [np.unique(column) for column in distinct.T]
    log_cells = sum(np.log(np.ptp(level)) - np.log(np.diff(level).min()) for level in levels if len(level) > 2)
    if log_cells > 1.5 * np.log(len(values)):
        return distinct, inverse
    return np.repeat(distinct, counts, axis=0), np.argsort(np.argsort(inverse, kind="stable"))


def _usable(off_spike: np.ndarray, rows: int) -> bool:
    return len(off_spike) >= (1 - MAX_SPIKE_SHARE) * rows and len(np.unique(off_spike)) > 2


def _offsets(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Where each value goes within its step, from 0 to 1, correlated as the columns are.

    Independent offsets would turn columns that move together into a chain of cubes that touch only at their corners.
    """
    ranks = standardise(rankdata(values, axis=0))
    variances, axes = np.linalg.eigh(ranks.T @ ranks / len(ranks))
    root = axes * np.sqrt(variances.clip(0)) @ axes.T
    return ndtr(rng.normal(size=values.shape) @ root)


def _spread(column: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Spread equal values over their step, so that a lattice does not read as valleys."""
    levels, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    # The spacing of a handful of levels (a tariff, a code) is somebody's choice; only their order is data.
    levels = np.arange(len(levels), dtype=float) if len(levels) <= FEW_LEVELS else levels / np.abs(levels).max()
    steps = np.diff(levels)
    # A bounded scale piles its tails onto its ends. They are let out as far as it takes to level the pile.
    low = levels[0] - steps[0] * (max(counts[0] / counts[1], 1) - 0.5)
    high = levels[-1] + steps[-1] * (max(counts[-1] / counts[-2], 1) - 0.5)
    edges = np.r_[low, levels[:-1] + steps / 2, high]
    return np.where(counts[level] > 1, edges[level] + offsets * np.diff(edges)[level], levels[level])


def _unskew(column: np.ndarray) -> np.ndarray:
    """Shorten a long right tail by the mildest shifted logarithm that does it, and draw in stray values.

    Nothing here is stronger than a logarithm, which has no ceiling for a tail to pile onto.
    """
    low, middle, high = np.quantile(column, [0.01, 0.5, 0.99])
    origin = min(low, 0.0)
    best = column
    for shift in (middle - origin) * np.array([4, 2, 1, 0.5, 0.25, 0.1, 0.03, 0.01]):
        if shift <= 0 or _skew(best) <= TOLERATED_SKEW:
            break
        above = (column - origin) / shift
        best = np.where(above > 0, np.log1p(np.abs(above)), above)
    low, high = np.quantile(best, [0.01, 0.99])
    inside, reach = best.clip(low, high), (high - low) / 10
    return inside + reach * np.arcsinh((best - inside) / reach) if reach > 0 else best


def _skew(column: np.ndarray) -> float:
    trimmed = standardise(column.clip(*np.quantile(column, [0.01, 0.99])))
    return float(np.mean(trimmed * trimmed * trimmed))
