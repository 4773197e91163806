"""Cut points into more pieces than they have groups, then join the pieces that no wall parts."""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist

from ml.groups.wall import MIN_DEPTH, dip_between, is_bridged


def split_at_walls(points: np.ndarray, pieces: np.ndarray, level: float, min_size: int) -> np.ndarray:
    members = {int(p): np.flatnonzero(pieces == p) for p in np.unique(pieces)}
    tests = {}
    ids = np.array(list(members))
    centres = np.array([points[m].mean(axis=0) for m in members.values()])
    if len(ids) < 2:
        return np.zeros(len(points), dtype=int)
    d = cdist(points, centres, "sqeuclidean")
    d[np.arange(len(points)), np.searchsorted(ids, pieces)] = np.inf
    second = ids[d.argmin(axis=1)]
    size = ids.max() + 1
    touch = np.zeros((size, size))
    np.add.at(touch, (pieces, second), 1)
    touch += touch.T
    clear = set()
    while len(members) > 1:
        pairs = [p for p in combinations(members, 2) if touch[p] > 0 or len(members) <= 4]
        if not pairs:
            break
        for a, b in pairs:
            if (a, b) not in tests:
                tests[a, b] = dip_between(points[members[a]], points[members[b]])
        weak = [
            p
            for p in pairs
            if tests[p][1].p_value > level
            or tests[p][1].depth < MIN_DEPTH
            or min(len(members[p[0]]), len(members[p[1]])) < min_size
        ]
        if not weak:
            weak = [p for p in pairs if is_bridged(points[np.r_[members[p[0]], members[p[1]]]], *tests[p])]
        if not weak:
            break
        a, b = min(weak, key=lambda p: tests[p][1].score - 3 * touch[p] / min(len(members[p[0]]), len(members[p[1]])))
        members[a] = np.r_[members[a], members.pop(b)]
        touch[a] += touch[b]
        touch[:, a] += touch[:, b]
        tests = {p: t for p, t in tests.items() if a not in p and b not in p}
    parts = np.zeros(len(points), dtype=int)
    for part, rows in enumerate(members.values()):
        parts[rows] = part
    return parts
