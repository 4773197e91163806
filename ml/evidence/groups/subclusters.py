"""Subclusters: more parts than a table has groups, and which of them touch."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

POINTS_PER_SUBCLUSTER = 20
MIXTURE_POINTS = 1500


def kmeans_subclusters(points: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """A subcluster per point. One rough start is enough, since the borders move later."""
    count = int(np.clip(len(points) // POINTS_PER_SUBCLUSTER, 2, most))
    return KMeans(count, n_init=1, max_iter=30, random_state=int(rng.integers(2**31))).fit_predict(points)


def mixture_subclusters(points: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """A subcluster per point, from a normal mixture. These can be thin and tilted, where K-means' are round."""
    sample = points[rng.permutation(len(points))[:MIXTURE_POINTS]]
    # A full covariance needs several points per column.
    count = int(np.clip(len(sample) // max(POINTS_PER_SUBCLUSTER, 6 * points.shape[1]), 2, most))
    seed = int(rng.integers(2**31))
    mixture = GaussianMixture(count, tol=5e-3, reg_covar=1e-3, max_iter=1000, random_state=seed)
    return mixture.fit(sample).predict(points)


def links_between(points: np.ndarray, subclusters: np.ndarray) -> np.ndarray:
    """Two rows of point numbers. Two parts touch if a link joins them, and that stays true as points change parts.

    Each point is linked to the middle point of its own subcluster, and to that of the nearest other subcluster.
    """
    everyone, numbers = np.arange(len(points)), np.arange(subclusters.max() + 1)
    centres = np.array([points[subclusters == subcluster].mean(axis=0) for subcluster in numbers])
    distances = cdist(points, centres, "sqeuclidean")
    is_own = subclusters[:, None] == numbers
    middles = np.where(is_own, distances, np.inf).argmin(axis=0)
    nearest_other = np.where(is_own, np.inf, distances).argmin(axis=1)
    # A spanning tree links far subclusters too, so that no part is ever split off untested.
    tree = np.array(minimum_spanning_tree(cdist(centres, centres) + 1).nonzero())
    return np.c_[[everyone, middles[subclusters]], [everyone, middles[nearest_other]], middles[tree]]
