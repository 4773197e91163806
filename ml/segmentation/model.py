"""A segmentation model: everything that is frozen when accounts are scored month after month."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline

from ml.outliers.signals import CHUNK_ROWS, OutlierModel, fit_outliers, score_outliers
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
    """The segment of each centre, ascending. A segment that follows a group's shape has several."""
    training: pd.DataFrame
    """The rows it was fitted on, with all their columns."""

    @property
    def features(self) -> list[str]:
        return list(self.preprocessing.feature_names_in_)

    @cached_property
    def centres(self) -> pd.DataFrame:
        """Each segment's middle."""
        return middles(self.kmeans, self.segment_ids, self.preprocessing, scale(self.preprocessing, self.training))

    @cached_property
    def training_segments(self) -> pd.Series:
        return self.assign(self.training).segment_id

    def assign(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Each row's segment, the runner-up, how clearly it lost, and the row's place on the first two components."""
        scaled = scale(self.preprocessing, frame)
        ids, distances = np.unique(self.segment_ids), segment_distances(self.kmeans, self.segment_ids, scaled)
        closest = distances.argsort(axis=1, kind="stable")[:, :2]
        first, second = np.take_along_axis(distances, closest, axis=1).T
        components = plane(self.pca, scaled)
        return pd.DataFrame(
            {
                "segment_id": ids[closest[:, 0]],
                "pca_component_1": components[:, 0],
                "pca_component_2": components[:, 1],
                "runner_up_segment_id": ids[closest[:, 1]],
                "assignment_margin": 1 - first / np.maximum(second, np.finfo(float).tiny),
            },
            index=frame.index,
        )

    def with_outlier_settings(self, settings: OutlierSettings) -> "Model":
        """The same segments, with the outlier signals fitted again if the settings differ."""
        forest = self.outliers.forest
        if (forest.contamination, forest.n_estimators) == (settings.share, settings.trees):
            return self
        parts = self.preprocessing, self.kmeans, self.segment_ids, self.gmm, self.training
        return replace(self, outliers=fit_outlier_model(*parts, settings, forest.random_state))

    def score_outliers(self, frame: pd.DataFrame, min_signals: int) -> pd.DataFrame:
        raw = frame[self.features].astype(float)
        distances = partial(segment_distances, self.kmeans, self.segment_ids)
        scores = score_outliers(self.outliers, raw, scale(self.preprocessing, raw), distances, self.gmm, min_signals)
        scores.insert(0, "segment_id", np.unique(self.segment_ids)[scores.pop("centre")])
        return scores


def segment_distances(kmeans: KMeans, segment_ids: np.ndarray, scaled: np.ndarray) -> np.ndarray:
    """From each row to each segment's nearest centre, in the order of the ids."""
    firsts = np.unique(segment_ids, return_index=True)[1]
    chunks = np.array_split(scaled, 1 + len(scaled) // CHUNK_ROWS)
    return np.vstack([np.minimum.reduceat(kmeans.transform(chunk), firsts, axis=1) for chunk in chunks])


def middles(kmeans: KMeans, segment_ids: np.ndarray, preprocessing: Pipeline, scaled: np.ndarray) -> pd.DataFrame:
    """Each segment's centre; of several, their mean, weighted by the rows that are nearest to each."""
    centres = pd.DataFrame(
        kmeans.cluster_centers_, pd.Index(segment_ids, name="segment_id"), preprocessing.feature_names_in_
    )
    rows = pd.Series(np.bincount(kmeans.predict(scaled), minlength=len(centres)).clip(1), centres.index)
    return centres.mul(rows / rows.groupby(level=0).transform("sum"), axis=0).groupby(level=0).sum()


def fit_outlier_model(
    preprocessing: Pipeline,
    kmeans: KMeans,
    segment_ids: np.ndarray,
    gmm: GaussianMixture,
    training: pd.DataFrame,
    settings: OutlierSettings,
    seed: int,
) -> OutlierModel:
    raw = training[list(preprocessing.feature_names_in_)].astype(float)
    return fit_outliers(
        raw, scale(preprocessing, raw), partial(segment_distances, kmeans, segment_ids), gmm, settings, seed
    )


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
