"""What lies between neighbouring segments: a valley, a rule or a mere cut."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist

from ml.evidence.groups.dip import find_dip, retest
from ml.evidence.groups.merge import MIN_DEPTH
from ml.evidence.groups.rules import best_rule, candidate_rules
from ml.evidence.groups.scale import prepare_observations
from ml.evidence.groups.valley import fit_axis

COLUMNS = {
    "segment_a": "int64",
    "segment_b": "int64",
    "boundary_kind": "object",
    "valley_depth": "float64",
    "p_value": "float64",
    "rule": "object",
    "separating_features": "object",
    "density_position": "object",
    "density": "object",
}
CURVE_POSITIONS = np.linspace(-0.5, 1.5, 41).round(2)
MAX_P_VALUE, HALVINGS = 0.01, 9
# Two segments lie in different groups if their shares in the groups overlap by no more than this.
MAX_OVERLAP = 0.1

Pair = tuple[int, int]


def describe_boundaries(
    raw: pd.DataFrame, scaled: np.ndarray, labels: np.ndarray, row_groups: np.ndarray, seed: int
) -> pd.DataFrame:
    """One row per pair of neighbouring segments. `scaled` is the space in which the segments were fitted.

    A valley parts two segments that lie in different groups, or mostly do and have a dip between them.
    """
    rng = np.random.default_rng(seed)
    table = prepare_observations(raw.to_numpy(float), np.zeros(raw.shape[1], dtype=bool), rng)
    segments, rules = np.unique(labels), candidate_rules(raw)
    members = [labels == segment for segment in segments]
    centres = np.array([scaled[rows].mean(axis=0) for rows in members])
    shares = pd.crosstab(labels, row_groups, normalize="index").to_numpy()
    main_groups, pairs = shares.argmax(axis=1), _neighbours(centres)

    def describe(a: int, b: int) -> tuple:
        nearby = np.isin(row_groups, main_groups[[a, b]]) & ~members[a] & ~members[b]
        sets = [table.points[np.unique(table.point_of_row[rows])] for rows in (members[a], members[b], nearby)]
        density, p_value = _density(_positions(*sets)), _p_value(sets, rng)
        has_dip = p_value <= MAX_P_VALUE and find_dip(_positions(*sets)).depth >= MIN_DEPTH
        is_valley = main_groups[a] != main_groups[b] and (has_dip or shares[[a, b]].min(axis=0).sum() <= MAX_OVERLAP)
        if is_valley and not has_dip:  # It may lie in categories or zeros, which only the model's own space has.
            density = max(
                density, _density(_positions(scaled[members[a]], scaled[members[b]], scaled[nearby])), key=_depth
            )
        rule = None if is_valley else best_rule(rules, members[a], members[b])
        kind = "valley" if is_valley else "rule" if rule else "cut"
        features = _separating_features(raw.columns, centres[b] - centres[a])
        curve = CURVE_POSITIONS.tolist(), density.round(4).tolist()
        return segments[a], segments[b], kind, _depth(density), p_value, rule, features, *curve

    records = {pair: describe(*pair) for pair in pairs}
    joined = [pair for pair, (_, _, kind, *_) in records.items() if kind != "valley"]
    records |= {pair: describe(*pair) for pair in _missing_links(centres, main_groups, joined)}
    return pd.DataFrame([records[pair] for pair in sorted(records)], columns=list(COLUMNS), dtype=object).astype(
        COLUMNS
    )


def join_segments(labels: np.ndarray, boundaries: pd.DataFrame) -> dict[int, int]:
    """Give segments that no valley parts the same id, numbered in order of their lowest segment."""
    segments = np.unique(labels).tolist()
    joined = DisjointSet(segments)
    for boundary in boundaries[boundaries["boundary_kind"] != "valley"].itertuples():
        joined.merge(boundary.segment_a, boundary.segment_b)
    return dict(zip(segments, pd.factorize(np.array([joined[s] for s in segments]))[0].tolist(), strict=True))


def _neighbours(centres: np.ndarray) -> list[Pair]:
    """Pairs with no third centre inside the sphere that they span: the Gabriel graph, which is always connected."""
    squared = cdist(centres, centres, "sqeuclidean")
    pairs = combinations(range(len(centres)), 2)
    return [(a, b) for a, b in pairs if not (squared[a] + squared[b] < squared[a, b] * (1 - 1e-9)).any()]


def _missing_links(centres: np.ndarray, main_groups: np.ndarray, joined: list[Pair]) -> list[Pair]:
    """The closest pairs that join up the segments of each group, such as the halves of a ring around a blob."""
    connected = DisjointSet(range(len(centres)))
    for pair in joined:
        connected.merge(*pair)
    distances = cdist(centres, centres)
    same_group = [(a, b) for a, b in combinations(range(len(centres)), 2) if main_groups[a] == main_groups[b]]
    return [pair for pair in sorted(same_group, key=lambda pair: distances[pair]) if connected.merge(*pair)]


def _p_value(sets: list[np.ndarray], rng: np.random.Generator) -> float:
    """Half of the points choose the line and the windows, and the other half are counted in them.

    Twice the median over several halvings is again a p-value (Meinshausen, Meier and Bühlmann, 2009).
    """
    p_values = []
    for _ in range(HALVINGS):
        choosing, counted = zip(*(np.array_split(rng.permutation(points), 2) for points in sets), strict=True)
        p_values.append(retest(find_dip(_positions(*choosing)), _positions(*choosing, placed=counted)))
    return min(1.0, 2 * float(np.median(p_values)))


def _positions(
    first: np.ndarray, second: np.ndarray, others: np.ndarray, *, placed: tuple[np.ndarray, ...] = ()
) -> np.ndarray:
    """Where two segments' points lie on the way from one to the other, with the other points in the tube around it.

    A third segment that reaches in between the two would leave a false dip if its points were left out. With `placed`,
    those three sets are placed on the line instead.
    """
    axis = fit_axis(first, second) if first.size and second.size else None
    if axis is None:
        return np.empty(0)
    start, way = first.mean(axis=0), second.mean(axis=0) - first.mean(axis=0)

    def off_line(points: np.ndarray) -> np.ndarray:
        return np.linalg.norm(points - start - np.outer(axis.place(points), way), axis=1)

    radius = np.quantile(off_line(np.concatenate([first, second])), 0.9)
    own, others = (axis.place(np.concatenate(placed[:2])), placed[2]) if placed else (axis.positions, others)
    return np.r_[own, axis.place(others[off_line(others) <= radius])]


def _density(positions: np.ndarray) -> np.ndarray:
    """The smoothed density at `CURVE_POSITIONS`, with its peak at 1; flat if no line tells the segments apart."""
    step, margin = CURVE_POSITIONS[1] - CURVE_POSITIONS[0], 10
    edges = CURVE_POSITIONS[0] + step * (np.arange(-margin, len(CURVE_POSITIONS) + margin + 1) - 0.5)
    density = gaussian_filter1d(np.histogram(positions, edges)[0].astype(float), 1.5)[margin:-margin]
    return density / density.max() if density.any() else np.ones_like(density)


def _depth(density: np.ndarray) -> float:
    """How far the curve falls between the centres, as a share of the lower peak.

    The test's own depth is the best of many windows, and so is large even in noise.
    """
    rim = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    between = (CURVE_POSITIONS >= 0) & (CURVE_POSITIONS <= 1) & (rim > 0)
    return float((1 - density[between] / rim[between]).max(initial=0))


def _separating_features(names: pd.Index, shift: np.ndarray) -> str:
    """Up to three columns on which the centres differ most, leaving out any under a quarter of the largest."""
    sizes = np.abs(shift)
    return ", ".join(str(names[j]) for j in np.argsort(-sizes, kind="stable")[:3] if sizes[j] > sizes.max() / 4)
