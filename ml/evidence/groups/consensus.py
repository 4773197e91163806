"""From many searches to one answer, by consensus clustering (Monti et al., 2003)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import binom

from ml.evidence.groups.search import smallest_group
from ml.labels import by_size, main_labels

# The shares of the searches in which a split must hold to be firm, and to be worth listing.
FIRM, TENTATIVE = 0.6, 0.3
# More searches are made while any split's support could be FIRM with at least this probability.
DOUBT = 0.1
TREE_ROWS = 1000


@dataclass(frozen=True)
class Groups:
    labels: np.ndarray
    """Each row's firm group, from 0, the largest."""
    finer: np.ndarray
    """Each row's part, if tentative splits count too."""
    searches: np.ndarray
    """The labels that each search gave."""

    @property
    def count(self) -> int:
        """1 means that there are no groups."""
        return int(self.labels.max()) + 1

    @property
    def support(self) -> np.ndarray:
        """For each group, the share of the searches that part it from the group that they part it from least often."""
        return _separation(self.searches, self.labels).min(axis=1) if self.count > 1 else np.array([np.nan])

    @cached_property
    def tentative(self) -> dict[int, float]:
        """The support of each finer part that splits off from the bulk of its group."""
        groups = main_labels(self.labels, self.finer)
        main, support = _main_labels(self.searches, self.finer), {}
        for part in np.flatnonzero([group in groups[:part] for part, group in enumerate(groups)]):
            support[int(part)] = float(((main == main[:, [part]]).sum(axis=1) == 1).mean())
        return {part: share for part, share in support.items() if share >= TENTATIVE}

    def take(self, rows: np.ndarray) -> "Groups":
        return replace(self, labels=self.labels[rows], finer=self.finer[rows], searches=self.searches[:, rows])


def consensus(searches: np.ndarray, min_share: float) -> Groups:
    finer = labels = _finer_parts(searches, min_share)
    while labels.any() and (separation := _separation(searches, labels)).min() < FIRM:
        kept, gone = np.unravel_index(separation.argmin(), separation.shape)
        labels = by_size(np.where(labels == gone, kept, labels))
    return Groups(labels, finer, searches)


def is_settled(groups: Groups) -> bool:
    """Whether more searches are unlikely to change the count."""
    made = len(groups.searches)
    parts = _separation(groups.searches, groups.finer).min(axis=1) if groups.finer.any() else []
    held = np.round(made * np.array([*parts, *groups.support]))
    held = held[~np.isnan(held)]
    return bool((np.minimum(binom.cdf(held, made, FIRM), binom.sf(held - 1, made, FIRM)) < DOUBT).all())


def _finer_parts(searches: np.ndarray, min_share: float) -> np.ndarray:
    """Average linkage, where the distance of two rows is the share of the searches that part them."""
    rows = searches.shape[1]
    if not searches.any():
        return np.zeros(rows, dtype=int)
    sample = searches[:, np.random.default_rng(0).permutation(rows)[:TREE_ROWS]]
    parts = fcluster(linkage(sample.T, "average", "hamming"), TENTATIVE, "distance")
    parts = [parts == part for part in np.unique(parts) if np.mean(parts == part) >= min_share / 2] or [parts >= 0]
    # For each row and part: how many of the part's rows the searches put with that row.
    company = np.array(
        [
            sum(
                np.bincount(few[part], minlength=all_.max() + 1)[all_]
                for few, all_ in zip(sample, searches, strict=True)
            )
            / part.sum()
            for part in parts
        ]
    )
    is_large = np.bincount(company.argmax(axis=0), minlength=len(parts)) >= smallest_group(rows, min_share)
    return by_size(np.where(is_large[:, None], company, -1).argmax(axis=0))


def _separation(searches: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For two parts, the share of the searches that put their bulks in different groups. The diagonal is 1."""
    main = _main_labels(searches, labels)
    return (main[:, :, None] != main[:, None, :]).mean(axis=0) + np.eye(main.shape[1])


def _main_labels(searches: np.ndarray, parts: np.ndarray) -> np.ndarray:
    return np.array([main_labels(found, parts) for found in searches])
