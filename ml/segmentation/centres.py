"""Segments of any shape, as several centres each. A row then still belongs with its nearest centre."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from ml.labels import by_size, main_labels
from ml.parallel import single_threaded
from ml.segmentation.sweep import fit_kmeans

# Centres are added until no row is nearest to a centre of another group. Once a part has many, a small share may be.
MANY_CENTRES, MAX_MISPLACED = 8, 0.005
MOST_CENTRES, ROWS_PER_CENTRE = 128, 4


@dataclass(frozen=True)
class Centres:
    places: np.ndarray
    labels: np.ndarray
    """The part that each centre stands for."""

    def predict(self, scaled: np.ndarray) -> np.ndarray:
        return self.labels[pairwise_distances_argmin(scaled, self.places)]


def cover(scaled: np.ndarray, parts: np.ndarray, groups: np.ndarray, seed: int) -> Centres:
    """Centres for each part, enough to keep the groups apart. A part lies within one group."""
    members = [scaled[parts == part] for part in range(parts.max() + 1)]
    group_of = main_labels(groups, parts)
    most = np.clip([len(np.unique(rows, axis=0)) // ROWS_PER_CENTRE for rows in members], 1, MOST_CENTRES)
    places = [rows.mean(axis=0, keepdims=True) for rows in members]
    while True:
        counts = np.array(list(map(len, places)))
        centres = Centres(np.vstack(places), np.repeat(np.arange(len(places)), counts))
        nearest = centres.predict(scaled)
        is_misplaced = group_of[nearest] != groups
        growing = [part for part in np.union1d(parts[is_misplaced], nearest[is_misplaced]) if counts[part] < most[part]]
        if is_misplaced.mean() <= MAX_MISPLACED * (counts.max() >= MANY_CENTRES) or not growing:
            return centres
        for part in growing:
            places[part] = _kmeans(members[part], min(2 * counts[part], most[part]), 1, seed)[0]


def divide(scaled: np.ndarray, groups: np.ndarray, k: int, starts: int, seed: int) -> np.ndarray:
    """Each row's part, of `k` that lie within the groups. Each further part goes where it lowers the inertia most."""
    members = [np.flatnonzero(groups == group) for group in range(groups.max() + 1)]
    most = [len(np.unique(scaled[rows], axis=0)) for rows in members]
    fitted = cache(lambda group, count: _kmeans(scaled[members[group]], min(count, most[group]), starts, seed))
    counts = np.ones(len(members), dtype=int)
    while counts.sum() < k:
        counts[np.argmax([fitted(g, count)[2] - fitted(g, count + 1)[2] for g, count in enumerate(counts)])] += 1
    parts = np.empty(len(scaled), dtype=int)
    for group, (rows, count) in enumerate(zip(members, counts, strict=True)):
        parts[rows] = counts[:group].sum() + (fitted(group, count)[1] if count > 1 else 0)
    return by_size(parts)


def _kmeans(scaled: np.ndarray, k: int, starts: int, seed: int) -> tuple[np.ndarray, np.ndarray, float]:
    fit = single_threaded(partial(fit_kmeans, scaled, int(k), starts, seed))
    return fit.cluster_centers_, fit.labels_, fit.inertia_
