"""Join the subclusters of a table until every two that touch have a confirmed valley between them."""

from collections import Counter
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from ml.evidence.groups.bridges import is_bridged
from ml.evidence.groups.subclusters import links_between
from ml.evidence.groups.valley import Valley, find_valley

# Smoothing alone can make a shallower dip, such as beside a corner where the two arms of a bend overlap.
MIN_DEPTH = 0.4
# The search scale only proposes a valley, at this multiple of the p-value; the confirming scale decides.
SEARCH_LENIENCY = 30
# Dips between small subclusters are mostly noise, so a long shared border also moves a pair up the queue.
CONTACT_WEIGHT = 3.0
# A border moves into a trough with at least this score, at most this often.
REALIGN_SCORE, REALIGNMENTS = 2.5, 2
# Moving every border at every step is affordable only once this few parts are left.
FEW_PARTS = 6

Pair = tuple[int, int]


@dataclass(frozen=True)
class Thresholds:
    """What a split must meet."""

    max_p_value: float
    """The largest p-value of a single test."""
    min_size: int


def split_at_valleys(
    points: np.ndarray, confirming: np.ndarray, subclusters: np.ndarray, thresholds: Thresholds
) -> np.ndarray:
    """Each point's part, numbered from 0, once no more subclusters can be joined.

    The least separated pair goes first, and what has been joined is tested afresh as a whole: two small ones have too
    few points to show a valley that their groups show clearly.
    """
    parts = _Parts(points, confirming, np.unique(subclusters, return_inverse=True)[1], thresholds)
    while pairs := parts.queue():
        weakest = next((pair for pair in pairs if not parts.is_clear(pair)), None)
        # Before a promising valley is given up, or any is accepted, the borders get a chance to move into the troughs.
        doubtful = [weakest] if weakest and len(parts.members) > FEW_PARTS else pairs
        if (weakest is None or parts.is_promising(weakest)) and any(map(parts.realign, doubtful)):
            continue
        # Confirming is slow, so it waits until nothing else is left to join.
        weakest = weakest or next((pair for pair in pairs if not parts.is_confirmed(pair)), None)
        if weakest is None:
            break
        if not parts.set_aside_separated(pairs):
            parts.join(weakest)
    return np.unique(parts.labels, return_inverse=True)[1]


class _Parts:
    """The parts so far, and what is known about each pair of them."""

    def __init__(
        self, points: np.ndarray, confirming: np.ndarray, subclusters: np.ndarray, thresholds: Thresholds
    ) -> None:
        self.points, self.confirming, self.labels, self.thresholds = points, confirming, subclusters, thresholds
        self.members = {
            subcluster: np.flatnonzero(subclusters == subcluster) for subcluster in range(subclusters.max() + 1)
        }
        self.links = links_between(points, subclusters)
        self.valleys: dict[Pair, Valley | None] = {}
        self.confirmed: dict[Pair, bool] = {}
        self.realigned: Counter[Pair] = Counter()

    def queue(self) -> list[Pair]:
        """The pairs that touch, the least separated first."""
        count, (start, end) = self.labels.max() + 1, self.labels[self.links]
        contact = np.bincount(start * count + end, minlength=count**2).reshape(count, count)
        contact = contact + contact.T
        pairs = [(a, b) for a in self.members for b in self.members if a < b and contact[a, b]]
        return sorted(pairs, key=lambda pair: self._score(pair) - CONTACT_WEIGHT * contact[pair] / self._smaller(pair))

    def is_promising(self, pair: Pair) -> bool:
        return self._score(pair) >= REALIGN_SCORE

    def is_clear(self, pair: Pair) -> bool:
        """Whether a pair has a valley that is worth confirming."""
        large = self._smaller(pair) >= self.thresholds.min_size
        return large and _passes(self._valley(pair), self.thresholds.max_p_value * SEARCH_LENIENCY)

    def is_confirmed(self, pair: Pair) -> bool:
        """Whether the valley is significant on the confirming scale, with no bridge across it."""
        if pair not in self.confirmed:
            first, second = self.confirming[self.members[pair[0]]], self.confirming[self.members[pair[1]]]
            valley = find_valley(first, second)
            self.confirmed[pair] = _passes(valley, self.thresholds.max_p_value) and not is_bridged(
                first, second, valley
            )
        return self.confirmed[pair]

    def set_aside_separated(self, pairs: list[Pair]) -> bool:
        """Take a part that has a valley on every side out of the queue; say whether there was one.

        Left in, it would be tested again as its neighbours join, and no one flat valley fits a union of several.
        So many pairs come and go on the way that leaving early takes far more evidence than staying to the end.
        """
        for part in self.members:
            sides = [pair for pair in pairs if part in pair]
            plain = all(
                self.is_clear(pair) and _passes(self._valley(pair), self.thresholds.max_p_value**2) for pair in sides
            )
            if sides and plain and all(map(self.is_confirmed, sides)):
                del self.members[part]
                return True
        return False

    def realign(self, pair: Pair) -> bool:
        """Move the border of two parts into their trough, where K-means seldom puts it; say whether it moved."""
        valley = self._valley(pair)
        if valley is None or not self.is_promising(pair) or self.realigned[pair] >= REALIGNMENTS:
            return False
        both = np.concatenate([self.members[part] for part in pair])
        labels = np.where(valley.axis.positions > np.mean(valley.dip.trough), pair[1], pair[0])
        if np.sum(labels != self.labels[both]) <= 0.02 * self._smaller(pair):
            return False
        self.labels[both] = labels
        self.realigned[pair] += 1
        self._refresh(pair)
        return True

    def join(self, pair: Pair) -> None:
        kept, gone = pair
        self.labels[self.members[gone]] = kept
        self.realigned = Counter({other: count for other, count in self.realigned.items() if kept not in other})
        self._refresh(pair)
        del self.members[gone]

    def _refresh(self, changed: Pair) -> None:
        self.members |= {part: np.flatnonzero(self.labels == part) for part in changed}
        self.valleys = {
            pair: valley for pair, valley in self.valleys.items() if not (pair[0] in changed or pair[1] in changed)
        }
        self.confirmed = {pair: verdict for pair, verdict in self.confirmed.items() if pair in self.valleys}

    def _valley(self, pair: Pair) -> Valley | None:
        if pair not in self.valleys:
            self.valleys[pair] = find_valley(self.points[self.members[pair[0]]], self.points[self.members[pair[1]]])
        return self.valleys[pair]

    def _score(self, pair: Pair) -> float:
        valley = self._valley(pair)
        return valley.dip.score if valley else 0.0

    def _smaller(self, pair: Pair) -> int:
        return min(len(self.members[pair[0]]), len(self.members[pair[1]]))


def _passes(valley: Valley | None, max_p_value: float) -> TypeGuard[Valley]:
    return valley is not None and valley.dip.p_value <= max_p_value and valley.dip.depth >= MIN_DEPTH
