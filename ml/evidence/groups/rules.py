"""Rules: a boundary that is nothing more than being on or off one value of one column."""

import numpy as np
import pandas as pd

from ml.evidence.groups.spikes import spike_values

MIN_AGREEMENT = 0.85


def candidate_rules(raw: pd.DataFrame) -> dict[str, np.ndarray]:
    """For each spike in the table, its rule in words and the rows that meet it."""
    rules = {}
    for name, column in zip(raw.columns, raw.to_numpy(dtype=float).T, strict=True):
        for value in spike_values(column):
            sign = ">" if value == column.min() else "<" if value == column.max() else "!="
            rules[f"{name} {sign} {value + 0.0:.10g}"] = column != value
    return rules


def best_rule(rules: dict[str, np.ndarray], in_a: np.ndarray, in_b: np.ndarray) -> str | None:
    """The rule that most of one segment meets and most of the other does not, if there is one."""
    best, best_agreement = None, 0.0
    for text, meets in rules.items():
        low, high = sorted([meets[in_a].mean(), meets[in_b].mean()])
        agreement = min(high, 1 - low)
        if agreement >= MIN_AGREEMENT and agreement > best_agreement:
            best, best_agreement = text, agreement
    return best
