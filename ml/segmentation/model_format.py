"""A model as plain numbers and frames, and back. Pickles do not survive a library upgrade; these do."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from ml.outliers.signals import Norms, OutlierModel, fit_forest, set_share
from ml.segmentation.model import Model, kmeans_at
from ml.segmentation.preprocessing import new_pipeline, scale

# The documented attributes that each estimator needs in order to transform or predict.
FITTED = {
    "yeo_johnson": ["lambdas_"],
    "scaler": ["mean_", "var_", "scale_"],
    "pca": ["mean_", "components_", "explained_variance_", "explained_variance_ratio_", "n_components_"],
    "gmm": ["weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"],
}


def to_parameters(model: Model) -> dict[str, Any]:
    """Everything but the two frames (`training` and `outliers.training_scores`), ready for JSON."""
    estimators = {**model.preprocessing.named_steps, "pca": model.pca, "gmm": model.gmm}
    forest = model.outliers.forest
    return {
        "model_id": model.model_id,
        "features": model.features,
        "segment_ids": model.segment_ids.tolist(),
        "centres": model.kmeans.cluster_centers_.tolist(),
        **{
            name: {attribute: np.asarray(getattr(estimator, attribute)).tolist() for attribute in FITTED[name]}
            for name, estimator in estimators.items()
        },
        "norms": {name: values.tolist() for name, values in asdict(model.outliers.norms).items()},
        "thresholds": model.outliers.thresholds,
        "forest": {"trees": forest.n_estimators, "share": forest.contamination, "seed": forest.random_state},
    }


def from_parameters(saved: dict[str, Any], training: pd.DataFrame, training_scores: pd.DataFrame) -> Model:
    """Only the forest is fitted again: its trees have no public form, but it is seeded."""
    width = len(saved["features"])
    pipeline = new_pipeline("yeo-johnson" if "yeo_johnson" in saved else "none")
    for name, step in pipeline.steps:
        _restore(step, saved[name], width)
    pipeline[0].feature_names_in_ = np.array(saved["features"], dtype=object)
    forest = saved["forest"]
    outliers = OutlierModel(
        Norms(**{name: np.array(values) for name, values in saved["norms"].items()}),
        set_share(
            fit_forest(scale(pipeline, training), forest["trees"], forest["seed"]), forest["share"], training_scores
        ),
        saved["thresholds"],
        training_scores,
    )
    return Model(
        model_id=saved["model_id"],
        preprocessing=pipeline,
        pca=_restore(PCA(), saved["pca"], width),
        kmeans=kmeans_at(np.array(saved["centres"])),
        gmm=_restore(GaussianMixture(len(saved["gmm"]["weights_"])), saved["gmm"], width),
        outliers=outliers,
        segment_ids=np.array(saved["segment_ids"]),
        training=training,
    )


def _restore(estimator: BaseEstimator, attributes: dict[str, Any], width: int) -> BaseEstimator:
    for name, value in attributes.items():
        setattr(estimator, name, np.array(value) if isinstance(value, list) else value)
    estimator.n_features_in_ = width
    return estimator
