"""K-means for the evidence, which needs thousands of small fits and keeps none of them.

It is scikit-learn's procedure (greedy k-means++, Lloyd, the same tolerance), but all starts advance together in two
matrix products per iteration, so the cost of a call is paid once and not for each start. Published models come from
scikit-learn itself.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MAX_ITERATIONS = 300
TOLERANCE = 1e-4
OVERSHOOT, PLAIN_STEPS = 0.6, 3


class Partition(NamedTuple):
    labels: np.ndarray
    inertia: float


def best_partitions(values: np.ndarray, ks: Sequence[int], starts: int, rng: np.random.Generator) -> list[Partition]:
    """For each k, the start with the lowest inertia."""
    centred = values - values.mean(axis=0)
    # Single precision is ample for finding the partition; its inertia is then computed in double precision.
    # With a column of ones, one product gives all distances and another gives all sums and counts.
    rows = np.column_stack([centred, np.ones(len(centred))]).astype(np.float32)
    columns = np.ascontiguousarray(rows.T)
    tolerance = TOLERANCE * centred.var(axis=0).mean()
    # k-means++ picks centres one after another, so the first k of one seeding serve every k.
    seeds = _plus_plus(columns, max(ks), starts, rng)
    return [_best_start(centred, columns, _lloyd(rows, columns, seeds[:k].copy(), tolerance)) for k in ks]


def _closeness(centres: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Squared distances less each row's own squared length, shaped (centre, start, row)."""
    weights = np.concatenate([-2 * centres, np.square(centres).sum(axis=2, keepdims=True)], axis=2)
    return (weights.reshape(-1, len(columns)) @ columns).reshape(*centres.shape[:2], -1)


def _plus_plus(columns: np.ndarray, k: int, starts: int, rng: np.random.Generator) -> np.ndarray:
    points, each = columns[:-1].T, np.arange(starts)
    lengths = np.square(columns[:-1]).sum(axis=0)
    centres = [points[rng.integers(len(points), size=starts)]]
    nearest = _closeness(centres[0][None], columns)[0]
    for _ in range(1, k):
        weights = np.maximum(nearest + lengths, 0).cumsum(axis=1, dtype=float)
        drawn = [np.searchsorted(w, rng.random(2 + int(np.log(k))) * w[-1]) for w in weights]
        trials = points[np.transpose(drawn)]
        outcomes = np.minimum(_closeness(trials, columns), nearest)
        best = outcomes.sum(axis=2).argmin(axis=0)
        centres.append(trials[best, each])
        nearest = outcomes[best, each]
    return np.stack(centres)


def _lloyd(rows: np.ndarray, columns: np.ndarray, centres: np.ndarray, tolerance: float) -> np.ndarray:
    moving = np.arange(centres.shape[1])
    ahead = centres.copy()
    for iteration in range(MAX_ITERATIONS):
        old = ahead[:, moving]
        member = _closeness(old, columns)
        np.equal(member, member.min(axis=0), out=member)
        sums = (member.reshape(-1, len(rows)) @ rows).reshape(*old.shape[:2], -1)
        new = np.divide(sums[..., :-1], sums[..., -1:], out=old.copy(), where=sums[..., -1:] > 0)
        centres[:, moving] = new
        # Late steps creep on in one direction. Overshooting them leads to the same fixed points in fewer steps.
        ahead[:, moving] = new + OVERSHOOT * (iteration >= PLAIN_STEPS) * (new - old)
        moving = moving[np.square(new - old).sum(axis=(0, 2)) > tolerance]
        if not len(moving):
            break
    return centres


def _best_start(centred: np.ndarray, columns: np.ndarray, centres: np.ndarray) -> Partition:
    closeness = _closeness(centres, columns)
    best = closeness.min(axis=0).sum(axis=1, dtype=float).argmin()
    labels = closeness[:, best].argmin(axis=0)
    return Partition(labels, float(np.square(centred - centres[:, best][labels]).sum()))
