"""The other reasonable choices of inputs that the sensitivity analysis tries."""

import pandas as pd

from orchestration.config.features import EXTRA_FEATURES
from orchestration.config.settings import ModelSettings


def expanded_features(sample: pd.DataFrame, settings: ModelSettings) -> list[str]:
    """An extra feature that is undefined for some segmented account is left out, because nothing is imputed."""
    return list(dict.fromkeys([*settings.features, *(name for name in EXTRA_FEATURES if sample[name].notna().all())]))


def alternatives(sample: pd.DataFrame, settings: ModelSettings) -> dict[str, tuple[list[str], str]]:
    """Each scenario's columns and transform."""
    return {
        "no_power_transform": (list(settings.features), "none"),
        "behavior_only": ([name for name in settings.features if name != "service_diversity"], settings.transform),
        "expanded": (expanded_features(sample, settings), settings.transform),
    }
