"""Join the subclusters of a table until every two that touch have a flat valley between them."""

from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from ml.evidence.groups.bridges import is_bridged
from ml.evidence.groups.subclusters import contacts
from ml.evidence.groups.valley import Valley, find_valley

# Smoothing alone can make a shallower dip, such as beside a corner where the two arms of a bend overlap.
MIN_DEPTH = 0.4
# A valley must pass in original units, and show at this p-value with long tails shortened too.
VISIBLE = 0.01
# Among so few points, a few on the wrong side hide a valley. It gets a second test, with the border in its trough.
FEW_POINTS = 200


@dataclass(frozen=True)
class Thresholds:
    """What a split must meet."""

    max_p_value: float
    min_size: int


def split_at_valleys(
    points: np.ndarray, confirming: np.ndarray, subclusters: np.ndarray, thresholds: Thresholds
) -> np.ndarray:
    """Each point's part, numbered from 0.

    The two parts that touch most go first, so a group is mostly whole by the time that it is tested against another.
    """
    labels = np.unique(subclusters, return_inverse=True)[1]
    if not labels.any():
        return labels
    contact = contacts(points, labels)
    parted = np.eye(len(contact), dtype=bool)
    while (waiting := np.where(parted, 0, contact)).any():
        sizes = np.bincount(labels, minlength=len(contact)).clip(1)
        a, b = np.unravel_index((waiting / np.minimum.outer(sizes, sizes)).argmax(), contact.shape)
        both = np.r_[np.flatnonzero(labels == a), np.flatnonzero(labels == b)]
        if (beyond := _split(points[both], confirming[both], labels[both] == b, thresholds)) is not None:
            labels[both] = np.where(beyond, b, a)
            parted[a, b] = parted[b, a] = True
        else:
            labels[both] = a
            contact[a] = contact[:, a] = contact[a] + contact[b]
            contact[b] = contact[:, b] = 0
            parted[a] = parted[:, a] = np.arange(len(parted)) == a  # What has grown is tested afresh.
    return np.unique(labels, return_inverse=True)[1]


def _split(points: np.ndarray, confirming: np.ndarray, beyond: np.ndarray, thresholds: Thresholds) -> np.ndarray | None:
    """Which points lie beyond the valley between two parts; None if there is no valley."""
    for _ in range(2 if len(points) <= FEW_POINTS else 1):
        is_large = min(beyond.sum(), (~beyond).sum()) >= thresholds.min_size
        seen = find_valley(points[~beyond], points[beyond]) if is_large else None
        if not _passes(seen, VISIBLE):
            return None
        first, second = confirming[~beyond], confirming[beyond]
        valley = find_valley(first, second)
        beyond = seen.axis.place(points) > np.mean(seen.dip.trough)  # K-means seldom puts a border into the trough.
        if _passes(valley, thresholds.max_p_value):
            return None if is_bridged(first, second, valley) else beyond
    return None


def _passes(valley: Valley | None, max_p_value: float) -> TypeGuard[Valley]:
    return valley is not None and valley.dip.p_value <= max_p_value and valley.dip.depth >= MIN_DEPTH
