"""The test for a dip in the density of positions along one line, on which two centres lie at 0 and 1."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, xlogy

START, STOP, BINS = -1.0, 2.0, 96
STEP = (STOP - START) / BINS
# Of the windows, in bins; the centres are 32 bins apart.
WIDTHS = np.array([2, 4, 6, 9, 13, 18, 25])

Window = tuple[float, float]


@dataclass(frozen=True)
class Dip:
    """The most convincing trough between the centres, against the weaker of the peaks on its two sides."""

    score: float = 0.0
    """Signed root of the likelihood ratio, about a z-score. It ranks dips, also those that are far from significant."""
    p_value: float = 1.0
    """For these windows alone: the caller allows for the search."""
    depth: float = 0.0
    """1 - trough density / peak density."""
    trough: Window = (0.5, 0.5)
    peaks: tuple[Window, Window] = ((0.0, 0.0), (1.0, 1.0))


def find_dip(positions: np.ndarray) -> Dip:
    """Slide windows of several widths along the line, and compare each trough with the best peak on either side."""
    bins = np.floor((positions[(positions >= START) & (positions < STOP)] - START) / STEP).astype(int)
    below = np.r_[0, np.bincount(bins, minlength=BINS)[:BINS].cumsum()]
    edges = np.arange(BINS + 1)
    # Both are indexed by [width, edge]: the rows in the window that ends, or starts, at that edge.
    ending = below - below[(edges - WIDTHS[:, None]).clip(0)]
    starting = below[(edges + WIDTHS[:, None]).clip(max=BINS)] - below
    left = np.maximum.accumulate(ending, axis=1)[:, _FIRST]
    right = np.maximum.accumulate(starting[:, ::-1], axis=1)[:, ::-1][:, _LAST]
    trough, width = below[_LAST] - below[_FIRST], _LAST - _FIRST
    scores = _contrast(np.stack([left, right]), WIDTHS[:, None], trough, width)

    best = int(scores.max(axis=1).min(axis=0).argmax())
    first, last = _FIRST[best], _LAST[best]
    on_left, on_right = scores[:, :, best].argmax(axis=1)
    score, peak, peak_width = min(
        (scores[0, on_left, best], left[on_left, best], WIDTHS[on_left]),
        (scores[1, on_right, best], right[on_right, best], WIDTHS[on_right]),
    )
    if score <= 0:
        return Dip(score=float(score))
    left_end = ending[on_left, : first + 1].argmax()
    right_start = last + starting[on_right, last:].argmax()
    return Dip(
        score=float(score),
        p_value=float(bdtr(trough[best], trough[best] + peak, width[best] / (width[best] + peak_width))),
        depth=float(1 - (trough[best] / width[best]) / (peak / peak_width)),
        trough=_window(first, last),
        peaks=(_window(left_end - WIDTHS[on_left], left_end), _window(right_start, right_start + WIDTHS[on_right])),
    )


def retest(dip: Dip, positions: np.ndarray) -> float:
    """The p-value of a dip on positions that had no part in finding it. It needs no allowance for the search."""
    (in_trough, trough), *peaks = (
        (np.sum((positions >= start) & (positions < stop)), stop - start) for start, stop in (dip.trough, *dip.peaks)
    )
    return (
        float(max(bdtr(in_trough, in_trough + n, trough / (trough + width)) for n, width in peaks)) if trough else 1.0
    )


def _contrast(peak: np.ndarray, peak_width: np.ndarray, trough: np.ndarray, trough_width: np.ndarray) -> np.ndarray:
    """How much denser one window is than another, as the signed root of the Poisson likelihood ratio."""
    total, high, low = peak + trough, peak / peak_width, trough / trough_width
    ratio = xlogy(peak, high) + xlogy(trough, low) - xlogy(total, total / (peak_width + trough_width))
    return np.sign(high - low) * np.sqrt(2 * ratio.clip(0))


def _window(first: int, last: int) -> Window:
    return float(START + first * STEP), float(START + last * STEP)


def _troughs() -> tuple[np.ndarray, np.ndarray]:
    """The first and last edge of each window that lies between the two centres."""
    zero, one = round(-START / STEP), round((1 - START) / STEP)
    windows = np.array([(first, first + width) for width in WIDTHS for first in range(zero, one - width + 1)])
    return windows[:, 0], windows[:, 1]


_FIRST, _LAST = _troughs()
