"""Are the segments just slices of one gradient?"""

from typing import NamedTuple

import numpy as np

from ml.segmentation.components import fit_pca

LINED_UP = 0.9


class Gradient(NamedTuple):
    first_component_share: float
    centre_alignment: float
    """The share of the variance between the segments' centres that lies along the first component."""

    @property
    def centres_line_up(self) -> bool:
        return self.centre_alignment >= LINED_UP


def gradient(scaled: np.ndarray, labels: np.ndarray) -> Gradient:
    pca = fit_pca(scaled)
    scores = pca.transform(scaled)
    segments = [scores[labels == label] for label in np.unique(labels)]
    between = np.sum([len(rows) * rows.mean(axis=0) ** 2 for rows in segments], axis=0)
    return Gradient(float(pca.explained_variance_ratio_[0]), float(between[0] / max(between.sum(), 1e-12)))
