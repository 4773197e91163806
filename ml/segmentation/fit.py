"""From rows of features to segments: the one sequence that `assess` and the pipeline share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline

from ml.segmentation.components import fit_pca
from ml.segmentation.model import Model, final_centres, fit_outlier_model, kmeans_at
from ml.segmentation.preprocessing import evidence_rows, fit_preprocessing, scale, training_rows
from ml.segmentation.sweep import Choice, choose_k, evaluate, gmm_sweep, kmeans_sweep, mark_choice
from ml.settings import FitSettings, OutlierSettings


@dataclass(frozen=True)
class Fit:
    preprocessing: Pipeline
    scaled_sample: np.ndarray
    """The rows that the sweeps were fitted on."""
    kmeans_by_k: dict[int, KMeans]
    mixture_by_k: dict[int, GaussianMixture]
    evaluation: pd.DataFrame
    choice: Choice
    kmeans: KMeans
    """The chosen solution, refined on the training rows, with the largest segment first."""
    labels: pd.Series
    """The position of each row's centre."""
    pca: PCA

    def centres(self, segment_ids: np.ndarray) -> pd.DataFrame:
        """Under the id that each is given, in the order of the ids."""
        index = pd.Index(segment_ids, name="segment_id")
        return pd.DataFrame(self.kmeans.cluster_centers_, index, self.preprocessing.feature_names_in_).sort_index()

    def freeze(
        self, model_id: str, segment_ids: np.ndarray, training: pd.DataFrame, settings: OutlierSettings, seed: int
    ) -> Model:
        """The chosen solution as a model that scores other rows. It needs the mixtures."""
        centres, gmm = self.centres(segment_ids), self.mixture_by_k[self.choice.k]
        kmeans = kmeans_at(centres.to_numpy())
        outliers = fit_outlier_model(self.preprocessing, kmeans, gmm, training, settings, seed)
        return Model(model_id, self.preprocessing, self.pca, kmeans, gmm, outliers, centres.index.to_numpy(), training)

    @property
    def inertias(self) -> dict[int, float]:
        return {k: kmeans.inertia_ for k, kmeans in self.kmeans_by_k.items()}


def fit_segments(rows: pd.DataFrame, settings: FitSettings, *, with_mixtures: bool, active_k: int | None = None) -> Fit:
    """Transform, sweep over k, choose k, refine the centres and assign every row. A near tie keeps `active_k`."""
    training = training_rows(rows, settings)
    preprocessing = fit_preprocessing(training, settings.transform)
    sample = scale(preprocessing, evidence_rows(rows, settings))
    kmeans_by_k = kmeans_sweep(sample, settings)
    mixture_by_k = gmm_sweep(sample, settings) if with_mixtures else {}
    evaluation = evaluate(sample, kmeans_by_k, mixture_by_k)
    choice = choose_k(evaluation, settings, active_k)
    scaled_training = scale(preprocessing, training)
    kmeans = final_centres(kmeans_by_k[choice.k], scaled_training)
    labels = pd.Series(kmeans.predict(scale(preprocessing, rows)), index=rows.index)
    return Fit(
        preprocessing,
        sample,
        kmeans_by_k,
        mixture_by_k,
        mark_choice(evaluation, choice),
        choice,
        kmeans,
        labels,
        fit_pca(scaled_training),
    )
