"""Arithmetic on labels: whole numbers from 0, one per row."""

import numpy as np


def by_size(labels: np.ndarray) -> np.ndarray:
    """The same parts, numbered from the largest."""
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[codes]


def main_labels(labels: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """For each part, the label that most of its rows have."""
    width = labels.max() + 1
    return np.bincount(parts * width + labels, minlength=(parts.max() + 1) * width).reshape(-1, width).argmax(axis=1)
