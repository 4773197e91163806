"""A short rule for each segment: the leaves of a small decision tree, with thresholds rounded for people."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from ml.segmentation.preprocessing import sample_rows

# The smallest tree that agrees this well with its own rows is taken. Its sizes to try, in leaves per segment.
AGREEMENT, LEAVES_PER_SEGMENT = 0.92, (1, 1.3, 1.6, 2, 2.5, 3)
FITTED_SHARE, MOST_FITTED = 0.75, 5000
# Rounding a threshold may send this many rows to the other side, as a share of those on its smaller side.
ROUNDING_LOSS = 0.03


class Range(NamedTuple):
    above: float = -math.inf
    up_to: float = math.inf


Leaf = Mapping[str, Range]
"""The rows whose columns all lie in these ranges."""


class Rule(NamedTuple):
    leaves: list[Leaf]
    """It holds if any of them does."""
    precision: float
    recall: float
    held_out_rows: int


def find_rules(rows: pd.DataFrame, labels: pd.Series, ids: list[int], seed: int) -> dict[int, Rule]:
    """For each of `ids`. Every row meets exactly one rule. Precision and recall are on rows that the tree never saw."""
    rows, found = rows.astype(float).reset_index(drop=True), labels.to_numpy(int)
    is_fitted = rows.index.isin(sample_rows(len(rows), min(MOST_FITTED, int(FITTED_SHARE * len(rows))), seed))
    leaves = _smallest_tree(rows[is_fitted], found[is_fitted])
    actual, predicted = found[~is_fitted], _predict(leaves, rows[~is_fitted])
    rules = {}
    for id_ in ids:
        members, matched = actual == id_, predicted == id_
        precision, recall = (pd.Series(members[matched]).mean(), pd.Series(matched[members]).mean())
        rules[id_] = Rule(_simplified(leaves, id_), precision, recall, int(members.sum()))
    return rules


def _smallest_tree(rows: pd.DataFrame, labels: np.ndarray) -> list[tuple[int, Leaf]]:
    # The tree works in single precision, which ranks survive whatever the columns' magnitudes are.
    ranks, count = rows.rank(method="dense").to_numpy() - 1, len(np.unique(labels))
    for size in sorted({max(2, round(count * factor)) for factor in LEAVES_PER_SEGMENT}):
        tree = DecisionTreeClassifier(max_leaf_nodes=size, random_state=0).fit(ranks, labels)
        leaves = _leaves(tree, rows, 0, rows, {})
        if (_predict(leaves, rows) == labels).mean() >= AGREEMENT and len(dict(leaves)) == count:
            break
    return leaves


def _leaves(
    fit: DecisionTreeClassifier, rows: pd.DataFrame, node: int, inside: pd.DataFrame, path: Leaf
) -> list[tuple[int, Leaf]]:
    """Below a node, which `path` leads to and the rows `inside` reach. A split that changes no label is dropped."""
    tree = fit.tree_
    if tree.children_left[node] < 0:
        return [(int(fit.classes_[tree.value[node].argmax()]), path)]
    name = rows.columns[tree.feature[node]]
    levels, known = np.unique(rows[name]), path.get(name, Range())
    exact = float(np.interp(tree.threshold[node], np.arange(len(levels)), levels))
    limit = min(max(_rounded(exact, inside[name].to_numpy()), known.above), known.up_to)
    is_low = inside[name] <= limit
    leaves = [
        *_leaves(fit, rows, tree.children_left[node], inside[is_low], {**path, name: known._replace(up_to=limit)}),
        *_leaves(fit, rows, tree.children_right[node], inside[~is_low], {**path, name: known._replace(above=limit)}),
    ]
    return leaves if len(dict(leaves)) > 1 else [(leaves[0][0], path)]


def _simplified(leaves: list[tuple[int, Leaf]], id_: int) -> list[Leaf]:
    """A segment's leaves, without each bound that keeps no other segment's leaf out. They cover the same rows."""
    own, others = ([leaf for label, leaf in leaves if (label == id_) == is_own] for is_own in (True, False))
    for position, leaf in enumerate(own):
        for name, (side, unbounded) in product(list(leaf), Range()._asdict().items()):
            wider = {**own[position], name: own[position][name]._replace(**{side: unbounded})}
            if not any(_overlap(wider, other) for other in others):
                own[position] = wider
    bounded = [{name: bounds for name, bounds in leaf.items() if bounds != Range()} for leaf in own]
    distinct = [leaf for position, leaf in enumerate(bounded) if leaf not in bounded[:position]]
    return [leaf for leaf in distinct if not any(other is not leaf and _within(leaf, other) for other in distinct)]


def _overlap(first: Leaf, second: Leaf) -> bool:
    pairs = [(bounds, second.get(name, Range())) for name, bounds in first.items()]
    return all(max(a.above, b.above) < min(a.up_to, b.up_to) for a, b in pairs)


def _within(inner: Leaf, outer: Leaf) -> bool:
    pairs = [(inner.get(name, Range()), bounds) for name, bounds in outer.items()]
    return all(b.above <= a.above and a.up_to <= b.up_to for a, b in pairs)


def _rounded(exact: float, values: np.ndarray) -> float:
    """The roundest number that divides the values nearly as `exact` does."""
    tolerated = ROUNDING_LOSS * min(np.sum(values <= exact), np.sum(values > exact))
    for pair in _neighbours(exact):
        loss, _, limit = min((np.sum((values <= n) != (values <= exact)), abs(n - exact), n) for n in pair)
        if loss <= tolerated:
            return limit
    return exact


def _neighbours(number: float) -> Iterator[tuple[float, float]]:
    """The round numbers on its two sides, with ever more digits."""
    first = math.floor(math.log10(abs(number) or 1)) + 1
    for exponent in range(first, first - 15, -1):
        below = math.floor(number / 10.0**exponent)
        yield float(f"{below}e{exponent}"), float(f"{below + 1}e{exponent}")


def _predict(leaves: list[tuple[int, Leaf]], rows: pd.DataFrame) -> np.ndarray:
    labels = np.empty(len(rows), dtype=int)
    for label, leaf in leaves:
        tests = [rows[name].between(*bounds, inclusive="right") for name, bounds in leaf.items()]
        labels[np.all([np.ones(len(rows), dtype=bool), *tests], axis=0)] = label
    return labels
