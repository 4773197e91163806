"""The search for separated groups."""

import numpy as np
from sklearn.cluster import KMeans

from ml.groups.merge import split_at_walls
from ml.groups.scale import Table


def search_groups(table: Table, rng: np.random.Generator, alpha: float, min_share: float) -> np.ndarray:
    points = table.points
    if points.shape[1] == 0 or len(points) < 30:
        return np.zeros(len(table.point_of_row), dtype=int)
    pieces = KMeans(min(20, len(points) // 15), n_init=1, random_state=int(rng.integers(2**31))).fit_predict(points)
    return split_at_walls(points, pieces, alpha / 1000, int(min_share * len(points)))[table.point_of_row]
