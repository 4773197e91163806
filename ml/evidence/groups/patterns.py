"""Groups in categories, flags and zeros. Any one such column divides the rows, so only their agreement is a finding.

Each column in which two classes differ gives each row a vote for one of them. Between groups, few rows have a split
vote. Where the columns are only cuts of one gradient, many have.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import bdtr
from sklearn.cluster import KMeans

from ml.evidence.groups.spikes import spike_values

MIN_VOTERS, MOST_CLASSES = 3, 8
# A column votes if its shares in the two classes differ by this much in all (the total variation distance).
MIN_DIFFERENCE = 0.5
# Split votes must be rarer than this, as a share of the clear votes for the smaller class. Columns with two values get
# the stricter limit, because cutting one gradient in the middle also makes them agree on most rows.
SPLIT_VOTES, SPLIT_VOTES_OF_FLAGS = 0.75, 0.4
MAX_P_VALUE = 1e-3


@dataclass(frozen=True)
class Patterns:
    codes: np.ndarray
    """A number for each row and column. Of a quantity with a spike at zero, whether it is other than zero."""
    is_quantity: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, is_category: np.ndarray) -> "Patterns":
        categories, quantities = [], []
        for column, is_named in zip(values.T, is_category, strict=True):
            levels, codes = np.unique(column, return_inverse=True)
            if is_named or len(levels) == 2:
                categories.append(codes)
            elif len(levels) > 2 and 0 in spike_values(column):
                quantities.append(column != 0)
        columns = _without_restatements(categories)
        codes = np.array([*columns, *quantities], dtype=int).reshape(-1, len(values)).T
        return cls(codes, np.arange(codes.shape[1]) >= len(columns))

    @property
    def indicators(self) -> np.ndarray:
        """With too few columns to make groups, none."""
        columns = [np.eye(column.max() + 1)[column] for column in self.codes.T]
        return np.hstack(columns) if len(columns) >= MIN_VOTERS else np.empty((len(self.codes), 0))

    def take(self, rows: np.ndarray) -> "Patterns":
        return replace(self, codes=self.codes[rows])


def split_by_patterns(patterns: Patterns, min_size: int, rng: np.random.Generator) -> np.ndarray:
    """The most classes of which every two are parted; all 0 if there are none."""
    indicators = patterns.indicators
    for count in range(min(MOST_CLASSES, len(np.unique(indicators, axis=0))) if indicators.size else 0, 1, -1):
        classes = KMeans(count, n_init=3, random_state=int(rng.integers(2**31))).fit_predict(indicators)
        pairs = combinations((patterns.codes[classes == each] for each in range(count)), 2)
        if np.bincount(classes, minlength=count).min() >= min_size and all(
            _are_parted(*pair, patterns.is_quantity) for pair in pairs
        ):
            return classes
    return np.zeros(len(indicators), dtype=int)


def _are_parted(first: np.ndarray, second: np.ndarray, is_quantity: np.ndarray) -> bool:
    both = np.r_[first, second]
    shares = [(codes[:, :, None] == np.arange(max(2, both.max() + 1))).mean(axis=0) for codes in (first, second)]
    leaning = shares[1] - shares[0]  # By column and value.
    voters = np.flatnonzero(np.abs(leaning).sum(axis=1) / 2 >= MIN_DIFFERENCE)
    # The count and the sum of one service are zero together. So zeros part two classes only if each has its own.
    if len(voters) < MIN_VOTERS or (is_quantity[voters].all() and np.ptp(np.sign(leaning[voters, 1])) == 0):
        return False
    votes = np.where(np.abs(leaning) >= MIN_DIFFERENCE / 3, np.sign(leaning), 0)[voters, both[:, voters]].sum(axis=1)
    is_split = 3 * np.abs(votes) <= len(voters)
    clear = min((votes[~is_split] < 0).sum(), (votes[~is_split] > 0).sum())
    limit = SPLIT_VOTES if (both[:, voters].max(axis=0) > 1).mean() > 0.5 else SPLIT_VOTES_OF_FLAGS
    return bool(bdtr(is_split.sum(), is_split.sum() + clear, limit / (1 + limit)) <= MAX_P_VALUE)


def _without_restatements(columns: list[np.ndarray]) -> list[np.ndarray]:
    """A town's region follows from the town, and is no second witness."""
    kept: list[np.ndarray] = []
    for column in sorted(columns, key=lambda column: -column.max()):
        if all(len(np.unique(finer * (column.max() + 1) + column)) > finer.max() + 1 for finer in kept):
            kept.append(column)
    return kept
