"""Why each account is in its segment, in a few words."""

import numpy as np
import pandas as pd

from ml.segmentation.model import Model
from ml.segmentation.reasons import main_features
from orchestration.config import features


def segment_reasons(model: Model, accounts: pd.DataFrame, segments: pd.Series) -> pd.Series:
    positions, is_high = main_features(model, accounts, segments)
    values = accounts[model.features].to_numpy(float)
    first, *others = (_phrases(model.features, values, *reason) for reason in zip(positions.T, is_high.T, strict=True))
    text = first.str.slice(0, 1).str.upper() + first.str.slice(1)
    for other in others:
        text += (" and " + other).fillna("")
    return text.fillna("Near the average, and nearest to this segment").set_axis(accounts.index)


def _phrases(names: list[str], values: np.ndarray, positions: np.ndarray, is_high: np.ndarray) -> pd.Series:
    """Rounded values repeat, so a million accounts need only some thousand phrases."""
    chosen = values[np.arange(len(values)), positions]
    step = 10 ** (np.floor(np.log10(np.abs(chosen).clip(1e-9))) - 2)
    step = np.where(np.abs(chosen) < 10_000, step.clip(max=1), step)  # It may be a year.
    kinds = pd.DataFrame({"position": positions, "is_high": is_high, "value": np.round(chosen / step) * step})
    groups = kinds.groupby(list(kinds.columns))
    phrases = [_phrase(names[position], *rest) if position >= 0 else None for position, *rest in groups.size().index]
    return pd.Series(pd.array(phrases, dtype="str").take(groups.ngroup().to_numpy()))


def _phrase(name: str, is_high: bool, value: float) -> str:
    feature = features.catalogue().get(name) or features.Feature("", name)
    if feature.unit == "flag":
        return feature.label if is_high else f"no {feature.label}"
    return f"{'high' if is_high else 'low'} {feature.label} ({features.in_words(value, feature.unit)})"
