"""The other reasonable choices of inputs that the sensitivity analysis tries."""

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from ml.segmentation.components import leading_count
from ml.segmentation.preprocessing import fit_preprocessing, scale
from orchestration.config.features import EXTRA_FEATURES
from orchestration.config.settings import ModelSettings


def expanded_features(sample: pd.DataFrame, settings: ModelSettings) -> list[str]:
    """An extra feature that is undefined for some segmented account is left out, because nothing is imputed."""
    return list(dict.fromkeys([*settings.features, *(name for name in EXTRA_FEATURES if sample[name].notna().all())]))


def views(sample: pd.DataFrame, scaled: np.ndarray, pca: PCA, settings: ModelSettings) -> dict[str, np.ndarray]:
    """Only those that differ from the model's own inputs."""
    own = list(settings.features)
    choices = {
        "no_power_transform": (own, "none"),
        "behavior_only": ([name for name in own if name != "service_diversity"], settings.transform),
        "expanded": (expanded_features(sample, settings), settings.transform),
    }
    refitted = {
        scenario: scale(fit_preprocessing(sample[columns], transform), sample)
        for scenario, (columns, transform) in choices.items()
        if (columns, transform) != (own, settings.transform) and sample[columns].nunique().gt(1).any()
    }
    return refitted | {"leading_components": pca.transform(scaled)[:, : leading_count(pca, settings.variance_share)]}
