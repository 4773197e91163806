"""How well a partition separates its rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.metrics import davies_bouldin_score, pairwise_distances_chunked


def separation(scaled: np.ndarray, partitions: Sequence[np.ndarray]) -> pd.DataFrame:
    """One row per partition. Scores are undefined for a partition into one group."""
    codes = [np.unique(labels, return_inverse=True)[1] for labels in partitions]
    sizes = [np.bincount(code) for code in codes]
    with parallel_config(n_jobs=1):  # scikit-learn would send its few small distances to the caller's workers.
        davies_bouldin = [davies_bouldin_score(scaled, code) if code.any() else np.nan for code in codes]
    return pd.DataFrame(
        {
            "silhouette": _silhouettes(scaled, codes),
            "davies_bouldin": np.round(davies_bouldin, 10),  # Its last bit can differ from one process to the next.
            "smallest_group": [size.min() for size in sizes],
            "largest_group": [size.max() for size in sizes],
            "smallest_group_share": [size.min() / len(scaled) for size in sizes],
        }
    )


def _silhouettes(scaled: np.ndarray, codes: list[np.ndarray]) -> list[float]:
    # The distances are the cost, and they are the same for every partition: one pass serves all.
    members = [np.eye(code.max() + 1)[code] for code in codes]
    stacked = np.hstack(members)
    chunks = pairwise_distances_chunked(
        scaled, reduce_func=lambda chunk, _: chunk @ stacked, working_memory=4, n_jobs=1
    )
    totals = np.split(np.vstack(list(chunks)), np.cumsum([m.shape[1] for m in members])[:-1], axis=1)
    return [_silhouette(total, code) for total, code in zip(totals, codes, strict=True)]


def _silhouette(total_distance: np.ndarray, code: np.ndarray) -> float:
    sizes, rows = np.bincount(code), np.arange(len(code))
    if len(sizes) == 1:
        return np.nan
    mean_distance = total_distance / sizes
    mean_distance[rows, code] = np.inf
    other = mean_distance.min(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        own = total_distance[rows, code] / (sizes[code] - 1)
        # A row alone in its group scores 0, by the usual convention.
        return float(np.nan_to_num((other - own) / np.maximum(own, other)).mean())
