"""A segmentation model: everything that is frozen when accounts are scored month after month."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline

from ml.outliers.signals import OutlierModel, fit_outliers, score_outliers
from ml.parallel import single_threaded
from ml.segmentation.components import plane
from ml.segmentation.preprocessing import scale
from ml.settings import OutlierSettings


@dataclass(frozen=True)
class Model:
    model_id: str
    preprocessing: Pipeline
    pca: PCA
    kmeans: KMeans
    gmm: GaussianMixture
    outliers: OutlierModel
    segment_ids: np.ndarray
    """The id of each K-means centre, ascending."""
    training: pd.DataFrame
    """The rows it was fitted on, with all their columns."""

    @property
    def features(self) -> list[str]:
        return list(self.preprocessing.feature_names_in_)

    @property
    def centres(self) -> pd.DataFrame:
        index = pd.Index(self.segment_ids, name="segment_id")
        return pd.DataFrame(self.kmeans.cluster_centers_, index=index, columns=self.features)

    @cached_property
    def training_segments(self) -> pd.Series:
        return self.assign(self.training).segment_id

    def assign(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Each row's segment, the runner-up, how clearly it lost, and the row's place on the first two components."""
        scaled = scale(self.preprocessing, frame)
        distances = self.kmeans.transform(scaled)
        closest = distances.argsort(axis=1, kind="stable")[:, :2]
        first, second = np.take_along_axis(distances, closest, axis=1).T
        components = plane(self.pca, scaled)
        return pd.DataFrame(
            {
                "segment_id": self.segment_ids[closest[:, 0]],
                "pca_component_1": components[:, 0],
                "pca_component_2": components[:, 1],
                "runner_up_segment_id": self.segment_ids[closest[:, 1]],
                "assignment_margin": 1 - first / np.maximum(second, np.finfo(float).tiny),
            },
            index=frame.index,
        )

    def with_outlier_settings(self, settings: OutlierSettings) -> "Model":
        """The same segments, with the outlier signals fitted again if the settings differ."""
        forest = self.outliers.forest
        if (forest.contamination, forest.n_estimators) == (settings.share, settings.trees):
            return self
        parts = self.preprocessing, self.kmeans, self.gmm, self.training
        return replace(self, outliers=fit_outlier_model(*parts, settings, forest.random_state))

    def score_outliers(self, frame: pd.DataFrame, min_signals: int) -> pd.DataFrame:
        raw = frame[self.features].astype(float)
        scores = score_outliers(self.outliers, raw, scale(self.preprocessing, raw), self.kmeans, self.gmm, min_signals)
        scores.insert(0, "segment_id", self.segment_ids[scores.pop("centre")])
        return scores


def fit_outlier_model(
    preprocessing: Pipeline,
    kmeans: KMeans,
    gmm: GaussianMixture,
    training: pd.DataFrame,
    settings: OutlierSettings,
    seed: int,
) -> OutlierModel:
    raw = training[list(preprocessing.feature_names_in_)].astype(float)
    return fit_outliers(raw, scale(preprocessing, raw), kmeans, gmm, settings, seed)


def final_centres(sampled: KMeans, scaled: np.ndarray) -> KMeans:
    """The sweep's solution, carried on to all training rows, with the largest segment first."""
    fit = sampled
    if len(scaled) > len(sampled.labels_):
        fit = single_threaded(partial(KMeans(sampled.n_clusters, init=sampled.cluster_centers_, n_init=1).fit, scaled))
    sizes = np.bincount(fit.labels_, minlength=fit.n_clusters)
    return kmeans_at(fit.cluster_centers_[np.argsort(-sizes, kind="stable")])


def kmeans_at(centres: np.ndarray) -> KMeans:
    """A fitted estimator with exactly these centres, made without touching scikit-learn's private attributes."""
    kmeans = KMeans(len(centres), init=centres, n_init=1).fit(centres)
    kmeans.cluster_centers_ = np.ascontiguousarray(centres)
    return kmeans
