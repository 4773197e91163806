"""What lies between neighbouring segments: a valley, a rule or a mere cut."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist

from ml.evidence.groups.dip import find_dip
from ml.evidence.groups.merge import MIN_DEPTH
from ml.evidence.groups.rules import best_rule, candidate_rules
from ml.evidence.groups.scale import Observations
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
# The windows that one dip test tries overlap heavily, and amount to about this many separate tries.
WINDOWS_TRIED = 20

Pair = tuple[int, int]


def describe_boundaries(
    raw: pd.DataFrame, scaled: np.ndarray, labels: np.ndarray, table: Observations, row_groups: np.ndarray, alpha: float
) -> pd.DataFrame:
    """One row per pair of neighbouring segments.

    A segment's main group is that of most of its rows. A valley needs different main groups, and a dip between the two.
    """
    segments = np.unique(labels)
    members = [labels == segment for segment in segments]
    centres = np.array([scaled[rows].mean(axis=0) for rows in members])
    main_groups = np.array([np.bincount(row_groups[rows]).argmax() for rows in members])
    pairs = _neighbours(centres)
    rules = candidate_rules(raw)

    def describe(a: int, b: int) -> tuple:
        positions = _positions(table, members[a], members[b], nearby=np.isin(row_groups, main_groups[[a, b]]))
        dip = find_dip(positions)
        p_value = min(1.0, dip.p_value * WINDOWS_TRIED * len(pairs))
        is_valley = main_groups[a] != main_groups[b] and p_value <= alpha and dip.depth >= MIN_DEPTH
        rule = None if is_valley else best_rule(rules, members[a], members[b])
        kind = "valley" if is_valley else "rule" if rule else "cut"
        features = _separating_features(raw.columns, centres[b] - centres[a])
        density = _density(positions)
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


def _positions(table: Observations, in_a: np.ndarray, in_b: np.ndarray, nearby: np.ndarray) -> np.ndarray:
    """Where two segments' points lie on the way from one to the other, with the other points in the tube around it.

    A third segment that reaches in between the two would leave a false dip if its points were left out.
    """
    first, second, others = (
        table.points[np.unique(table.point_of_row[rows])] for rows in (in_a, in_b, nearby & ~in_a & ~in_b)
    )
    axis = fit_axis(first, second) if table.points.size else None
    if axis is None:
        return np.empty(0)
    start, way = first.mean(axis=0), second.mean(axis=0) - first.mean(axis=0)

    def off_line(points: np.ndarray) -> np.ndarray:
        return np.linalg.norm(points - start - np.outer(axis.place(points), way), axis=1)

    radius = np.quantile(off_line(np.concatenate([first, second])), 0.9)
    return np.r_[axis.positions, axis.place(others[off_line(others) <= radius])]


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
