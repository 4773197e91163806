"""Does the solution survive another seed, or another reasonable choice of inputs?"""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from ml.parallel import run_all
from ml.segmentation.components import leading_count
from ml.segmentation.fit import Fit
from ml.segmentation.preprocessing import fit_preprocessing, scale
from ml.segmentation.separation import separation
from ml.segmentation.sweep import fit_gmm, fit_kmeans
from ml.settings import FitSettings


def seed_stability(scaled: np.ndarray, kmeans: KMeans, gmm: GaussianMixture, settings: FitSettings) -> pd.DataFrame:
    k, seeds = kmeans.n_clusters, settings.stability_seeds
    # The sweep has already fitted the mixture with the main seed.
    tasks = {("GMM", seed): partial(fit_gmm, scaled, k, settings, seed) for seed in seeds if seed != settings.seed}
    tasks |= {("K-means", seed): partial(fit_kmeans, scaled, k, settings.stability_starts, seed) for seed in seeds}
    fits = {("GMM", settings.seed): gmm, **dict(zip(tasks, run_all(tasks.values()), strict=True))}
    rows = [
        (name, seed, k, adjusted_rand_score(labels, fits[name, seed].predict(scaled)))
        for name, labels in (("K-means", kmeans.labels_), ("GMM", gmm.predict(scaled)))
        for seed in seeds
    ]
    return pd.DataFrame(rows, columns=["algorithm", "seed", "k", "ari"])


def views(
    sample: pd.DataFrame, alternatives: Mapping[str, tuple[list[str], str]], fit: Fit, settings: FitSettings
) -> dict[str, np.ndarray]:
    """The sample under each choice of columns and transform other than the fit's, and on its leading components."""
    own = list(fit.preprocessing.feature_names_in_), settings.transform
    refitted = {
        scenario: scale(fit_preprocessing(sample[columns], transform), sample)
        for scenario, (columns, transform) in alternatives.items()
        if (columns, transform) != own and sample[columns].nunique().gt(1).any()
    }
    leading = leading_count(fit.pca, settings.variance_share)
    return refitted | {"leading_components": fit.pca.transform(fit.scaled_sample)[:, :leading]}


def sensitivity(views: Mapping[str, np.ndarray], kmeans: KMeans, settings: FitSettings) -> pd.DataFrame:
    """K-means at the same k on other views of the rows that `kmeans` was fitted on."""
    scores = run_all(partial(_refit, view, kmeans.labels_, kmeans.n_clusters, settings) for view in views.values())
    table = pd.concat(scores, ignore_index=True).drop(columns="largest_group")
    table.insert(0, "scenario", list(views))
    return table


def _refit(view: np.ndarray, primary: np.ndarray, k: int, settings: FitSettings) -> pd.DataFrame:
    labels = fit_kmeans(view, k, settings.kmeans_starts, settings.seed).labels_
    head = pd.DataFrame({"k": [k], "dimensions": view.shape[1], "ari": adjusted_rand_score(primary, labels)})
    return head.join(separation(view, [labels]))
