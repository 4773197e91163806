"""From rows of features to segments: the one sequence that `assess` and the pipeline share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline

from ml.segmentation.centres import cover, divide
from ml.segmentation.components import fit_pca
from ml.segmentation.model import Model, final_centres, fit_outlier_model, kmeans_at, middles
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
    """The centres of the chosen solution."""
    centre_labels: np.ndarray
    """The segment of each centre, from 0, the largest."""
    labels: pd.Series
    """The segment of each row."""
    pca: PCA

    def centres(self, segment_ids: np.ndarray) -> pd.DataFrame:
        """Each segment's middle, under the id that it is given, in the order of the ids."""
        return middles(self.kmeans, segment_ids[self.centre_labels], self.preprocessing, self.scaled_sample)

    def freeze(
        self, model_id: str, segment_ids: np.ndarray, training: pd.DataFrame, settings: OutlierSettings, seed: int
    ) -> Model:
        """The chosen solution as a model that scores other rows. It needs the mixtures."""
        ids, gmm = segment_ids[self.centre_labels], self.mixture_by_k[self.choice.k]
        kmeans, ids = kmeans_at(self.kmeans.cluster_centers_[np.argsort(ids, kind="stable")]), np.sort(ids)
        outliers = fit_outlier_model(self.preprocessing, kmeans, ids, gmm, training, settings, seed)
        return Model(model_id, self.preprocessing, self.pca, kmeans, gmm, outliers, ids, training)

    @property
    def inertias(self) -> dict[int, float]:
        return {k: kmeans.inertia_ for k, kmeans in self.kmeans_by_k.items()}


def fit_segments(
    rows: pd.DataFrame,
    settings: FitSettings,
    groups: np.ndarray,
    *,
    with_mixtures: bool,
    active_k: int | None = None,
    indicators: Sequence[str] = (),
) -> Fit:
    """Transform, sweep over k, choose k, refine the centres and assign every row. A near tie keeps `active_k`.

    `groups` has the firm group of each of `evidence_rows(rows)`. `indicators` are columns made from categories.
    """
    training = training_rows(rows, settings)
    preprocessing = fit_preprocessing(training, settings.transform, indicators)
    sample, scaled_training = scale(preprocessing, evidence_rows(rows, settings)), scale(preprocessing, training)
    count = int(groups.max()) + 1
    by_groups = settings.method == "groups" and count > 1
    swept = settings.model_copy(update={"k": max(count, settings.k or 0)}) if by_groups else settings
    kmeans_by_k = kmeans_sweep(sample, swept)
    mixture_by_k = gmm_sweep(sample, swept) if with_mixtures else {}
    evaluation = evaluate(sample, kmeans_by_k, mixture_by_k)
    if by_groups:
        choice, kmeans, centre_labels = _along_groups(sample, groups, settings)
    else:
        choice = _choice_by_silhouette(evaluation, settings, active_k)
        kmeans, centre_labels = final_centres(kmeans_by_k[choice.k], scaled_training), np.arange(choice.k)
    labels = pd.Series(centre_labels[kmeans.predict(scale(preprocessing, rows))], index=rows.index)
    evaluation, pca = mark_choice(evaluation, choice), fit_pca(scaled_training)
    return Fit(preprocessing, sample, kmeans_by_k, mixture_by_k, evaluation, choice, kmeans, centre_labels, labels, pca)


def _along_groups(sample: np.ndarray, groups: np.ndarray, settings: FitSettings) -> tuple[Choice, KMeans, np.ndarray]:
    choice = _choice_by_groups(int(groups.max()) + 1, settings.k)
    parts = divide(sample, groups, choice.k, settings.kmeans_starts, settings.seed)
    centres = cover(sample, parts, groups, settings.seed)
    return choice, kmeans_at(centres.places), centres.labels


def _choice_by_silhouette(evaluation: pd.DataFrame, settings: FitSettings, active_k: int | None) -> Choice:
    choice = choose_k(evaluation, settings, active_k)
    if settings.method == "groups":
        return replace(choice, note=f"The data has no firm groups, so K-means cuts it. {choice.note}")
    return choice


def _choice_by_groups(count: int, pinned: int | None) -> Choice:
    if pinned and pinned > count:
        return Choice(pinned, "pinned", f"k = {pinned} is pinned, so K-means divides the {count} firm groups further.")
    fewer = f" The pinned k = {pinned} would straddle a valley." if pinned and pinned < count else ""
    return Choice(count, "groups", f"The segments are the {count} firm groups.{fewer}")
