"""Join the pieces of a table until every two that touch have a confirmed wall between them."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from ml.groups.bridges import is_bridged
from ml.groups.wall import Wall, find_wall

# Smoothing alone can make a shallower dip, for one beside the corner where two arms of a bend overlap.
MIN_DEPTH = 0.4
# Dips between small pieces are mostly noise, so a long shared border also moves a pair up the queue.
CONTACT_WEIGHT = 3.0
# Pieces are moved to the two sides of a dip with at least this score, at most this often.
REALIGN_SCORE, REALIGNMENTS = 2.5, 2

Pair = tuple[int, int]


@dataclass(frozen=True)
class Standard:
    """What a split must meet."""

    level: float
    """The largest p-value of a single test."""
    min_size: int


def split_at_walls(points: np.ndarray, mild: np.ndarray, pieces: np.ndarray, standard: Standard) -> np.ndarray:
    """Each point's part, numbered from 0, once no more pieces can be joined.

    The least separated pair goes first, and what has been joined is tested afresh as a whole: two small pieces have
    too few points to show a valley that their groups show clearly.
    """
    parts = _Parts(points, mild, np.unique(pieces, return_inverse=True)[1], standard)
    while pairs := parts.pairs():
        weak = next((pair for pair in pairs if not parts.is_clear(pair)), None)
        if (weak is None or parts.is_promising(weak)) and any(parts.realign(pair) for pair in pairs):
            continue
        # Confirming is slow, so it waits until nothing else is left to join.
        weak = weak or next((pair for pair in pairs if not parts.is_confirmed(pair)), None)
        if weak is None:
            break
        parts.join(weak)
    return parts.labels()


class _Parts:
    """The parts so far, and what is known about each pair of them."""

    def __init__(self, points: np.ndarray, mild: np.ndarray, pieces: np.ndarray, standard: Standard) -> None:
        self.points, self.mild, self.standard = points, mild, standard
        self.members = {piece: np.flatnonzero(pieces == piece) for piece in range(pieces.max() + 1)}
        self.contact = _contact(points, pieces)
        self.walls: dict[Pair, Wall | None] = {}
        self.confirmed: set[Pair] = set()
        self.realigned: Counter[Pair] = Counter()

    def pairs(self) -> list[Pair]:
        """The pairs that touch, the least separated first."""
        return sorted((pair for pair in combinations(self.members, 2) if self.contact[pair]), key=self._separation)

    def is_promising(self, pair: Pair) -> bool:
        wall = self._wall(pair)
        return wall is not None and wall.dip.score >= REALIGN_SCORE

    def is_clear(self, pair: Pair) -> bool:
        return self._smaller(pair) >= self.standard.min_size and self._meets_standard(self._wall(pair))

    def is_confirmed(self, pair: Pair) -> bool:
        """Whether the wall stands on both scales, with no bridge across it on either."""
        if pair not in self.confirmed:
            for scale in (self.points,) if np.array_equal(self.points, self.mild) else (self.points, self.mild):
                first, second = scale[self.members[pair[0]]], scale[self.members[pair[1]]]
                wall = find_wall(first, second)
                if wall is None or not self._meets_standard(wall) or is_bridged(first, second, wall):
                    return False
            self.confirmed.add(pair)
        return True

    def realign(self, pair: Pair) -> bool:
        """Move the border of two parts into their trough, where K-means seldom puts it; say whether it moved."""
        wall = self._wall(pair)
        if wall is None or wall.dip.score < REALIGN_SCORE or self.realigned[pair] >= REALIGNMENTS:
            return False
        first, second = self.members[pair[0]], self.members[pair[1]]
        beyond = wall.axis.positions > np.mean(wall.dip.trough)
        if beyond[: len(first)].sum() + (~beyond[len(first) :]).sum() <= 0.02 * self._smaller(pair):
            return False
        both = np.concatenate([first, second])
        self.members[pair[0]], self.members[pair[1]] = both[~beyond], both[beyond]
        self.realigned[pair] += 1
        self._forget(pair)
        return True

    def join(self, pair: Pair) -> None:
        kept, gone = pair
        self.members[kept] = np.concatenate([self.members[kept], self.members.pop(gone)])
        self.contact[kept] += self.contact[gone]
        self.contact[:, kept] += self.contact[:, gone]
        self.realigned = Counter({other: count for other, count in self.realigned.items() if kept not in other})
        self._forget(pair)

    def labels(self) -> np.ndarray:
        labels = np.empty(len(self.points), dtype=int)
        for part, rows in enumerate(self.members.values()):
            labels[rows] = part
        return labels

    def _wall(self, pair: Pair) -> Wall | None:
        if pair not in self.walls:
            self.walls[pair] = find_wall(self.points[self.members[pair[0]]], self.points[self.members[pair[1]]])
        return self.walls[pair]

    def _meets_standard(self, wall: Wall | None) -> bool:
        return wall is not None and wall.dip.p_value <= self.standard.level and wall.dip.depth >= MIN_DEPTH

    def _separation(self, pair: Pair) -> float:
        wall = self._wall(pair)
        return (wall.dip.score if wall else 0.0) - CONTACT_WEIGHT * self.contact[pair] / self._smaller(pair)

    def _smaller(self, pair: Pair) -> int:
        return min(len(self.members[pair[0]]), len(self.members[pair[1]]))

    def _forget(self, changed: Pair) -> None:
        self.walls = {pair: wall for pair, wall in self.walls.items() if not (pair[0] in changed or pair[1] in changed)}
        self.confirmed &= self.walls.keys()


def _contact(points: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """For each two pieces, how many points of either have the other as their next nearest."""
    count = pieces.max() + 1
    centres = np.array([points[pieces == piece].mean(axis=0) for piece in range(count)])
    distances = cdist(points, centres, "sqeuclidean")
    distances[np.arange(len(points)), pieces] = np.inf
    contact = np.bincount(pieces * count + distances.argmin(axis=1), minlength=count**2).reshape(count, count)
    # A spanning tree makes far pieces touch too, so that no part is ever split off untested.
    contact += minimum_spanning_tree(cdist(centres, centres) + 1).toarray() > 0
    return contact + contact.T
