"""The test for a flat wall of low density between two sets of points, with no bridge across it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from ml.groups.dip import Dip, find_dip

MIN_DEPTH = 0.4
RIDGE = 2.0


@dataclass(frozen=True)
class Axis:
    """The line that best tells two sets apart. Their medians lie at positions 0 and 1."""

    positions: np.ndarray
    """Of the first set's points, then the second's."""
    gradient: np.ndarray
    offset: float

    def place(self, points: np.ndarray) -> np.ndarray:
        """The positions of points that took no part in the fit."""
        return points @ self.gradient + self.offset


def fit_axis(first: np.ndarray, second: np.ndarray) -> Axis | None:
    """Fisher's discriminant, as a ridge regression of membership; None if it cannot tell the sets apart.

    Each point is placed by the fit that leaves it out. In many columns, a direction fitted to the very points that
    it places opens a gap between any two sets.
    """
    points = np.concatenate([first, second])
    centre, share = points.mean(axis=0), len(second) / len(points)
    points = points - centre
    target = np.repeat([-share, 1 - share], [len(first), len(second)])
    scatter = points.T @ points
    shift = second.mean(axis=0) - first.mean(axis=0)
    within = np.trace(scatter) - len(first) * share * shift @ shift
    inverse = np.linalg.inv(scatter + (RIDGE * within / len(points) + 1e-9 * len(points)) * np.eye(len(centre)))
    weights = inverse @ (points.T @ target)
    leverage = np.einsum("ij,ij->i", points @ inverse, points)
    held_out = (points @ weights - leverage * target) / (1 - leverage)
    zero, one = _median(held_out[: len(first)]), _median(held_out[len(first) :])
    if one - zero < 1e-9 or not weights.any():
        return None
    span = one - zero
    return Axis((held_out - zero) / span, weights / span, -(centre @ weights + zero) / span)


def dip_between(first: np.ndarray, second: np.ndarray) -> tuple[Axis | None, Dip]:
    axis = fit_axis(first, second)
    return axis, find_dip(axis.positions) if axis else Dip()


def is_bridged(points: np.ndarray, axis: Axis, dip: Dip) -> bool:
    """Whether some spot in the trough is about as dense as the densest spot of a peak.

    The two arms of a U show a deep dip from the side, although the bend joins them. Every path from one set to the
    other crosses the trough, so the valley is real only if the trough is thin everywhere.
    """
    start, stop = dip.trough
    width = stop - start
    left, right = (np.mean(peak) for peak in dip.peaks)
    starts = (min(left - width / 2, start - width), start, max(right - width / 2, stop))
    slabs = [(axis.positions >= low) & (axis.positions < low + width) for low in starts]
    side = width / np.linalg.norm(axis.gradient)
    for across in _cross_sections(points, axis).T:
        before, trough, after = (_densest(across[slab], side) for slab in slabs)
        peak = min(before, after)
        if trough > (1 - MIN_DEPTH) * peak or bdtr(trough, trough + peak, 0.5) > 0.02:
            return True
    return False


def _cross_sections(points: np.ndarray, axis: Axis) -> np.ndarray:
    """The points' coordinates in the widest directions along the wall, where a bend would lie."""
    normal = axis.gradient / np.linalg.norm(axis.gradient)
    flat = points - points.mean(axis=0)
    flat -= np.outer(flat @ normal, normal)
    return flat @ np.linalg.eigh(flat.T @ flat)[1][:, 1:][:, -2:]


def _densest(values: np.ndarray, width: float) -> int:
    values = np.sort(values)
    return int((np.searchsorted(values, values + width, side="right") - np.arange(len(values))).max(initial=0))


def _median(values: np.ndarray) -> float:
    """A middle value, several times faster than `np.median` on the small arrays of the search."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
