"""Do the segments come back when K-means is refitted on part of the rows?

The measure is each segment's mean Jaccard overlap with its best match, as in Hennig (2007).
"""

from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd

from ml.evidence.batch_kmeans import best_partitions
from ml.labels import main_labels
from ml.parallel import Job
from ml.settings import EvidenceSettings


def segment_stability(
    scaled: np.ndarray, labels: np.ndarray, settings: EvidenceSettings, seed: int, searches: np.ndarray | None = None
) -> Job:
    """Gives one row per segment that has rows. With `searches`, each refit keeps to the groups of one of them."""
    segments, codes = np.unique(labels, return_inverse=True)
    within = cycle([np.zeros(len(scaled), dtype=int)] if searches is None else searches)
    tasks = [partial(_overlap, scaled, codes, next(within), settings, (seed, n)) for n in range(settings.subsamples)]
    return Job(tasks, lambda tables: _summary(np.array(tables), segments, settings).assign(sample_size=len(scaled)))


def _summary(tables: np.ndarray, segments: np.ndarray, settings: EvidenceSettings) -> pd.DataFrame:
    # Each table counts the rows that a segment shares with a refitted cluster. That gives the number of pairs
    # that stayed together, without a matrix of all pairs.
    in_segment, in_cluster = tables.sum(axis=2), tables.sum(axis=1)
    union = in_segment[:, :, None] + in_cluster[:, None, :] - tables
    best_match = (tables / np.maximum(union, 1)).max(axis=2)
    jaccard = best_match.sum(axis=0) / np.maximum((in_segment > 0).sum(axis=0), 1)
    with np.errstate(invalid="ignore"):
        coassignment = _pairs(tables).sum(axis=(0, 2)) / _pairs(in_segment).sum(axis=0)
    standing = [jaccard < settings.stable_jaccard, jaccard > settings.firm_jaccard]
    return pd.DataFrame(
        {
            "segment_id": segments,
            "coassignment": coassignment,
            "coassignment_chance": _pairs(in_cluster).sum() / _pairs(in_cluster.sum(axis=1)).sum(),
            "jaccard": jaccard,
            "stability": np.select(standing, ["unstable", "firm"], "stable"),
            "subsamples": settings.subsamples,
        }
    )


def _overlap(
    scaled: np.ndarray, codes: np.ndarray, groups: np.ndarray, settings: EvidenceSettings, seed: tuple[int, int]
) -> np.ndarray:
    """Each group is cut into as many clusters as there are segments that lie mostly in it."""
    rng, k = np.random.default_rng(seed), int(codes.max()) + 1
    rows = rng.permutation(len(scaled))[: int(settings.subsample_share * len(scaled))]
    main_groups = main_labels(groups, codes)
    clusters = np.full(len(rows), k)  # For the rows of a group that no segment lies in.
    for group in np.unique(main_groups):
        inside, numbers = groups[rows] == group, np.flatnonzero(main_groups == group)
        if inside.sum() >= len(numbers):
            (refit,) = best_partitions(scaled[rows[inside]], [len(numbers)], settings.starts, rng)
            clusters[inside] = numbers[refit.labels]
    return np.bincount(codes[rows] * (k + 1) + clusters, minlength=k * (k + 1)).reshape(k, k + 1)


def _pairs(counts: np.ndarray) -> np.ndarray:
    return counts * (counts - 1) / 2
