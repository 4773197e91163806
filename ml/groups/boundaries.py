"""What lies between neighbouring segments: a valley, a rule or a mere cut."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from ml.groups.dip import Dip, find_dip
from ml.groups.rules import best_rule, candidate_rules
from ml.groups.scale import Table
from ml.groups.wall import fit_axis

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
CURVE_POSITIONS = np.linspace(-0.5, 1.5, 41)
# Two segments follow the data's groups if no more than this share of their rows comes from the same ones.
MAX_OVERLAP = 0.25
# The windows that one dip test tries overlap heavily, and amount to about this many separate tries.
WINDOWS_TRIED = 20


def describe_boundaries(
    raw: pd.DataFrame, scaled: np.ndarray, labels: np.ndarray, table: Table, row_groups: np.ndarray, alpha: float
) -> pd.DataFrame:
    """One row per pair of neighbouring segments. A valley needs both different groups and a dip between the two."""
    segments = np.unique(labels)
    members = [labels == segment for segment in segments]
    centres = np.array([scaled[rows].mean(axis=0) for rows in members])
    mixes = np.array([np.bincount(row_groups[rows], minlength=row_groups.max() + 1) / rows.sum() for rows in members])
    homes = mixes.argmax(axis=1)
    pairs = _neighbours(centres, homes)
    rules = candidate_rules(raw)

    records = []
    for a, b in pairs:
        apart = homes[a] != homes[b] and np.minimum(mixes[a], mixes[b]).sum() <= MAX_OVERLAP
        nearby = np.isin(row_groups, homes[[a, b]])
        positions = _positions(table, members[a], members[b], nearby)
        dip = find_dip(positions) if len(positions) else Dip()
        p_value = min(1.0, dip.p_value * WINDOWS_TRIED * len(pairs))
        is_valley = apart and p_value <= alpha
        rule = None if is_valley else best_rule(rules, members[a], members[b])
        kind = "valley" if is_valley else "rule" if rule else "cut"
        features = _separating_features(raw.columns, centres[b] - centres[a])
        curve = CURVE_POSITIONS.round(2).tolist(), _density(positions)
        records.append((segments[a], segments[b], kind, dip.depth, p_value, rule, features, *curve))
    return pd.DataFrame(records, columns=list(COLUMNS), dtype=object).astype(COLUMNS)


def join_segments(labels: np.ndarray, boundaries: pd.DataFrame) -> dict[int, int]:
    """Give segments that no valley parts the same id, numbered in order of their lowest segment."""
    segments = np.unique(labels)
    joined = boundaries[boundaries["boundary_kind"] != "valley"]
    links = np.zeros((len(segments), len(segments)), dtype=bool)
    links[np.searchsorted(segments, joined["segment_a"]), np.searchsorted(segments, joined["segment_b"])] = True
    components = pd.factorize(connected_components(links, directed=False)[1])[0]
    return dict(zip(segments.tolist(), components.tolist(), strict=True))


def _neighbours(centres: np.ndarray, homes: np.ndarray) -> list[tuple[int, int]]:
    """Pairs with no third centre inside the sphere that they span: the Gabriel graph, which is always connected.

    Between two segments of one group only that group's centres count, so that each group stays connected too.
    """
    squared = cdist(centres, centres, "sqeuclidean")
    pairs = []
    for a, b in zip(*np.triu_indices(len(centres), 1), strict=True):
        between = squared[a] + squared[b] < squared[a, b] * (1 - 1e-9)
        if homes[a] == homes[b]:
            between &= homes == homes[a]
        if not between.any():
            pairs.append((int(a), int(b)))
    return pairs


def _positions(table: Table, in_a: np.ndarray, in_b: np.ndarray, nearby: np.ndarray) -> np.ndarray:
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


def _density(positions: np.ndarray) -> list[float]:
    """The smoothed density at `CURVE_POSITIONS`, with its peak at 1; flat if no line tells the segments apart."""
    step, margin = CURVE_POSITIONS[1] - CURVE_POSITIONS[0], 10
    edges = CURVE_POSITIONS[0] + step * (np.arange(-margin, len(CURVE_POSITIONS) + margin + 1) - 0.5)
    density = gaussian_filter1d(np.histogram(positions, edges)[0].astype(float), 1.5)[margin:-margin]
    return (density / density.max() if density.any() else np.ones_like(density)).round(4).tolist()


def _separating_features(names: pd.Index, shift: np.ndarray) -> str:
    """Up to three columns on which the centres differ most, leaving out any under a quarter of the largest."""
    sizes = np.abs(shift)
    return ", ".join(str(names[j]) for j in np.argsort(-sizes, kind="stable")[:3] if sizes[j] > sizes.max() / 4)
