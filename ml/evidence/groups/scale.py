"""A scale on which a valley belongs to the data, and not to copies, spikes, steps or a saturating transform."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from ml.evidence.groups.patterns import Patterns
from ml.evidence.groups.spikes import FEW_LEVELS, fill_spikes, spike_values

# With more of its rows on spikes, a column has too few values left to stand in for them.
MAX_SPIKE_SHARE = 0.7
# In steps. Without it ratings that agree make false groups; a wider one blurs real valleys. It is empirical.
SHARED_BLUR = 0.25
# The skewness that each scale tolerates. A logarithm makes a valley at the corner of an L, whose columns have about 1.
SEARCH_SKEW, CONFIRMING_SKEW = 0.5, 1.5
CURED_SKEW = 0.7


@dataclass(frozen=True)
class Observations:
    """The independent observations of a table, standardised, with categories, flags and zeros apart."""

    points: np.ndarray
    """With long tails shortened: the scale on which valleys are looked for."""
    confirming: np.ndarray
    """The same points in their original units, unless a tail is extreme: the scale on which valleys are confirmed."""
    patterns: Patterns
    point_of_row: np.ndarray

    def take(self, rows: np.ndarray) -> "Observations":
        return replace(
            self, points=self.points[rows], confirming=self.confirming[rows], patterns=self.patterns.take(rows)
        )


def prepare_observations(values: np.ndarray, is_category: np.ndarray, rng: np.random.Generator) -> Observations:
    """Put the rows on the scale on which valleys are tested."""
    values, point_of_row = _observations(values)
    patterns = Patterns.of(values, is_category)
    on_spike = np.column_stack([np.isin(column, spike_values(column)) for column in values.T])
    usable = [
        j for j, spiked in enumerate(on_spike.T) if not is_category[j] and _usable(values[~spiked, j], len(values))
    ]
    values, on_spike = values[:, usable], on_spike[:, usable]
    # A handful of distinct rows is one category, however many columns spell it.
    if not usable or len(np.unique(values, axis=0)) <= FEW_LEVELS:
        return Observations(values[:, :0], values[:, :0], patterns, point_of_row)

    offsets = _offsets(values, rng)
    points, confirming = np.full((2, *values.shape), np.nan)
    for j, kept in enumerate(~on_spike.T):
        spread = _spread(values[kept, j], offsets[kept, j])
        unskewed = _reduce_skew(spread, SEARCH_SKEW)
        points[kept, j] = standardise(_compress_tails(unskewed))
        # A logarithm suits amounts, whose skew it cures. On a pile with a tail it would open a valley between the two.
        is_amount = values[kept, j].min() >= 0 and _skew(unskewed) <= CURED_SKEW
        confirming[kept, j] = standardise(
            _compress_tails(_reduce_skew(spread, CONFIRMING_SKEW) if is_amount else spread)
        )
    filled = fill_spikes(points, rng)
    for j, spiked in enumerate(on_spike.T):
        confirming[spiked, j] = _convert(filled[spiked, j], points[~spiked, j], confirming[~spiked, j])
    return Observations(filled, confirming, patterns, point_of_row)


def _convert(values: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Carry values from one scale to another, given the same column on both."""
    source, target = np.sort(source), np.sort(target)
    return np.interp(values, source, target) + values - values.clip(source[0], source[-1])


def standardise(points: np.ndarray) -> np.ndarray:
    """Centre each column and give it unit spread; a constant column becomes 0."""
    spread = points.std(axis=0)
    return (points - points.mean(axis=0)) / np.where(spread > 0, spread, 1.0)


def _observations(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort the rows, so that their order is of no account, and count copies of a row once."""
    distinct, inverse, counts = np.unique(values, axis=0, return_inverse=True, return_counts=True)
    if _is_too_fine_for_ties(distinct, len(values)):
        return distinct, inverse
    return np.repeat(distinct, counts, axis=0), np.argsort(np.argsort(inverse, kind="stable"))


def _is_too_fine_for_ties(distinct: np.ndarray, rows: int) -> bool:
    """Whether equal rows must be copies. On a coarse lattice they are separate observations that happen to agree."""
    levels = [level for level in map(np.unique, distinct.T) if len(level) > 2]
    log_cells = sum(np.log(np.ptp(level)) - np.log(np.diff(level).min()) for level in levels)
    log_combinations = sum(np.log(len(level)) for level in levels)
    has_fine_column = any(len(level) > len(distinct) / 2 for level in levels)
    return bool(log_combinations > 2 * np.log(rows) or (has_fine_column and log_cells > 1.5 * np.log(rows)))


def _usable(off_spike: np.ndarray, rows: int) -> bool:
    return len(off_spike) >= (1 - MAX_SPIKE_SHARE) * rows and len(np.unique(off_spike)) > 2


def _offsets(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Where each value goes, in steps from the lower end of its own: evenly over it, plus a blur that columns share.

    Even offsets alone would turn columns that move together into a chain of cubes that touch only at their corners.
    """
    ranks = standardise(rankdata(values, axis=0))
    variances, axes = np.linalg.eigh(ranks.T @ ranks / len(ranks))
    shared = axes * np.sqrt((variances - 1).clip(0)) @ axes.T
    return rng.uniform(size=values.shape) + SHARED_BLUR * rng.normal(size=values.shape) @ shared


def _spread(column: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Spread equal values over their step, so that a lattice does not read as valleys."""
    levels, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    # The spacing of a handful of levels (a tariff, a code) is somebody's choice; only their order is data.
    levels = np.arange(len(levels), dtype=float) if len(levels) <= FEW_LEVELS else levels / np.abs(levels).max()
    steps = np.diff(levels)
    # A bounded scale piles its tails onto its ends. They are let out as far as it takes to level the pile.
    low = levels[0] - steps[0] * (max(counts[0] / counts[1], 1) - 0.5)
    high = levels[-1] + steps[-1] * (max(counts[-1] / counts[-2], 1) - 0.5)
    edges = np.r_[low - 2 * steps[0], low, levels[:-1] + steps / 2, high, high + 2 * steps[-1]]
    spread = np.interp(level + offsets, np.r_[-2, np.arange(len(levels) + 1), len(levels) + 2], edges)
    return np.where(counts[level] > 1, spread, levels[level])


def _reduce_skew(column: np.ndarray, tolerated: float) -> np.ndarray:
    """Shorten a long right tail by the mildest shifted logarithm that brings the skewness down to `tolerated`.

    Nothing here is stronger than a logarithm, which has no ceiling for a tail to pile onto.
    """
    low, middle = np.quantile(column, [0.01, 0.5])
    origin = min(low, 0.0)
    best = column
    for shift in (middle - origin) * np.array([16, 8, 4, 2, 1, 0.5, 0.25, 0.1, 0.03, 0.01]):
        if shift <= 0 or _skew(best) <= tolerated:
            break
        above = (column - origin) / shift
        best = np.where(above > 0, np.log1p(np.abs(above)), above)
    return best


def _compress_tails(column: np.ndarray) -> np.ndarray:
    """Shorten the outer 1% at each end, so that a few wild values do not set the column's spread."""
    low, high = np.quantile(column, [0.01, 0.99], method="nearest")
    inside, reach = column.clip(low, high), (high - low) / 10
    return inside + reach * np.arcsinh((column - inside) / reach) if reach > 0 else column


def _skew(column: np.ndarray) -> float:
    trimmed = standardise(column.clip(*np.quantile(column, [0.01, 0.99])))
    return float(np.mean(trimmed * trimmed * trimmed))
