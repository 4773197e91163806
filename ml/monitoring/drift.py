"""Has a feature's distribution moved away from the one that a model was trained on?"""

import numpy as np
import pandas as pd
from scipy import stats

from ml.settings import DriftSettings

# The chance that sampling noise alone passes the bound, for one feature.
NOISE_LEVEL = 0.001
SPIKE_SHARE = 0.05


def feature_drift(training: pd.DataFrame, current: pd.DataFrame, settings: DriftSettings) -> pd.DataFrame:
    rows = [_drift(training[name].astype(float), current[name].astype(float), settings) for name in training]
    return pd.DataFrame(rows).assign(training_rows=len(training), current_rows=len(current))


def _drift(training: pd.Series, current: pd.Series, settings: DriftSettings) -> dict[str, object]:
    counts = _bin_counts(training.to_numpy(), current.to_numpy()) + 0.5
    expected, actual = counts / counts.sum(axis=1, keepdims=True)
    psi = float(((actual - expected) * np.log(actual / expected)).sum())
    # Between two samples of one population, the index is chi-squared times (1/n + 1/m).
    noise = float(stats.chi2.isf(NOISE_LEVEL, max(len(actual) - 1, 1)) * (1 / len(training) + 1 / len(current)))
    status = "ok" if psi <= max(noise, settings.warn) else "warn" if psi <= settings.block else "block"
    return {
        "feature": training.name,
        "psi": psi,
        "noise_bound": noise,
        "status": status,
        "training_median": training.median(),
        "current_median": current.median(),
    }


def _bin_counts(training: np.ndarray, current: np.ndarray) -> np.ndarray:
    """Counts of both samples in the training deciles, with a bin of its own for a spike at zero."""
    edges = np.quantile(training, np.arange(1, 10) / 10)
    if (training == 0).mean() >= SPIKE_SHARE:
        edges = np.append(edges, [np.nextafter(0, -1), 0])
    edges = np.unique(edges)
    counts = np.array([np.bincount(np.searchsorted(edges, v), minlength=len(edges) + 1) for v in (training, current)])
    return counts[:, counts.any(axis=0)]
