"""Subclusters: more parts than a table has groups, and how much they touch."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

POINTS_PER_SUBCLUSTER, MOST_SUBCLUSTERS = 12, 70
NEIGHBOURS = 10


def kmeans_subclusters(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A subcluster per point. One rough start is enough, since another search makes another."""
    count = int(np.clip(len(points) // POINTS_PER_SUBCLUSTER, 2, MOST_SUBCLUSTERS))
    return KMeans(count, n_init=1, max_iter=30, random_state=int(rng.integers(2**31))).fit_predict(points)


def contacts(points: np.ndarray, subclusters: np.ndarray) -> np.ndarray:
    """For each two subclusters, how many points of one have a point of the other among their nearest neighbours."""
    count = subclusters.max() + 1
    nearest = NearestNeighbors(n_neighbors=NEIGHBOURS, algorithm="brute").fit(points).kneighbors(return_distance=False)
    links = np.bincount((subclusters[:, None] * count + subclusters[nearest]).ravel(), minlength=count**2)
    centres = np.array([points[subclusters == subcluster].mean(axis=0) for subcluster in range(count)])
    # A spanning tree links far subclusters too, faintly, so that no part is ever split off untested.
    tree = minimum_spanning_tree(cdist(centres, centres) + 1).power(-1).toarray() / 100
    one_way = links.reshape(count, count) + tree
    return one_way + one_way.T
