"""A valley between two sets of points: the line that best tells them apart, and the dip in density along it."""

from dataclasses import dataclass

import numpy as np

from ml.evidence.groups.dip import Dip, find_dip

# Shrinks the discriminant as would this many extra rows of uncorrelated noise per column.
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


@dataclass(frozen=True)
class Valley:
    """The dip between two sets. All their points count, however far from the axis, so more columns cost no rows."""

    axis: Axis
    dip: Dip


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


def find_valley(first: np.ndarray, second: np.ndarray) -> Valley | None:
    """The best dip between two sets, significant or not; None if no line tells them apart."""
    axis = fit_axis(first, second)
    return Valley(axis, find_dip(axis.positions)) if axis else None


def _median(values: np.ndarray) -> float:
    """A middle value, several times faster than `np.median` on the small arrays of the search."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
