"""Four signals that a row is unusual for its segment. Unusual means neither fraud nor error."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import cpu_count
from scipy.spatial import KDTree
from sklearn.ensemble import IsolationForest
from sklearn.mixture import GaussianMixture

from ml.settings import OutlierSettings

FLAGS = ["centroid_distance_flag", "low_gmm_membership_flag", "robust_deviation_flag", "isolation_forest_flag"]
# A membership this high is no sign of doubt, even if 99% of the rows have a higher one.
CERTAIN_MEMBERSHIP = 0.99
# "Far outside" is this many times the span of the middle 98% of the training values, beyond either end of it.
RANGE_MARGIN = 3
# Scores are rounded so that the last bit of a sum cannot move a row across a threshold that its own score set.
DECIMALS = 9
CHUNK_ROWS = 20_000

Distances = Callable[[np.ndarray], np.ndarray]
"""From each row to each segment."""


@dataclass(frozen=True)
class Norms:
    """What is usual: per centre and feature, and the bounds of each feature."""

    scaled_medians: np.ndarray
    spreads: np.ndarray
    medians: np.ndarray
    bounds: np.ndarray


@dataclass(frozen=True)
class OutlierModel:
    norms: Norms
    forest: IsolationForest
    thresholds: dict[str, float]
    training_scores: pd.DataFrame
    """New scores are ranked among these, so a row's percentile does not depend on the rows scored with it."""


def fit_forest(scaled: np.ndarray, trees: int, seed: int) -> IsolationForest:
    """Without a contamination, for which scikit-learn would score every row. `set_share` gives it one."""
    return IsolationForest(n_estimators=trees, random_state=seed).fit(scaled)


def set_share(forest: IsolationForest, share: float, training_scores: pd.DataFrame) -> IsolationForest:
    """So that its `predict` flags this share of the training rows, for programs that load it."""
    forest.set_params(contamination=share).offset_ = -training_scores.isolation.quantile(1 - share)
    return forest


def fit_outliers(
    raw: pd.DataFrame,
    scaled: np.ndarray,
    measure: Distances,
    gmm: GaussianMixture,
    settings: OutlierSettings,
    seed: int,
) -> OutlierModel:
    distances = measure(scaled)
    members = distances.argmin(axis=1) == np.arange(distances.shape[1])[:, None]
    norms = Norms(
        scaled_medians=np.array([np.median(scaled[rows], axis=0) for rows in members]),
        spreads=np.array([_robust_spread(scaled[rows]) for rows in members]),
        medians=np.array([raw[rows].median() for rows in members]),
        bounds=_bounds(raw),
    )
    forest = fit_forest(scaled, settings.trees, seed)
    scores = _signals(norms, forest, scaled, measure, gmm).drop(columns="feature")
    thresholds = {
        "distance_percentile": 1 - settings.share,
        "membership": min(-_upper_threshold(-scores.membership, settings.share), CERTAIN_MEMBERSHIP),
        "deviation": _upper_threshold(scores.deviation, settings.share),
        "isolation": _upper_threshold(scores.isolation, settings.share),
    }
    return OutlierModel(norms, set_share(forest, settings.share, scores), thresholds, scores)


def score_outliers(
    model: OutlierModel,
    raw: pd.DataFrame,
    scaled: np.ndarray,
    measure: Distances,
    gmm: GaussianMixture,
    min_signals: int,
) -> pd.DataFrame:
    scores, known, limit = (
        _signals(model.norms, model.forest, scaled, measure, gmm),
        model.training_scores,
        model.thresholds,
    )
    centre, feature = scores.centre.to_numpy(), scores.feature.to_numpy()
    within = np.empty(len(scores))
    for each, distances in known.groupby("centre").distance:
        within[centre == each] = _percentile(scores.distance[centre == each], distances)
    others = [
        _percentile(-scores.membership, -known.membership),
        _percentile(scores.deviation, known.deviation),
        _percentile(scores.isolation, known.isolation),
    ]
    table = pd.DataFrame(
        {
            "centre": centre,
            "centroid_distance": scores.distance,
            "centroid_distance_percentile_within_segment": within,
            "centroid_distance_flag": within >= limit["distance_percentile"],
            "gmm_max_membership_probability": scores.membership,
            "low_gmm_membership_flag": scores.membership <= limit["membership"],
            "robust_deviation_score": scores.deviation,
            "robust_deviation_flag": scores.deviation >= limit["deviation"],
            "isolation_anomaly_score": scores.isolation,
            "isolation_forest_flag": scores.isolation >= limit["isolation"],
        }
    )
    count = table[FLAGS].sum(axis=1)
    return table.assign(
        outlier_signal_count=count,
        is_behavioral_outlier=count >= min_signals,
        composite_outlier_percentile=np.mean([within, *others], axis=0),
        top_robust_deviation_feature=raw.columns[feature],
        top_robust_feature_value=raw.to_numpy()[np.arange(len(raw)), feature],
        top_robust_feature_segment_median=model.norms.medians[centre, feature],
        outside_training_range=_far_outside(raw, model.norms.bounds),
    ).set_index(raw.index)


def _signals(
    norms: Norms, forest: IsolationForest, scaled: np.ndarray, measure: Distances, gmm: GaussianMixture
) -> pd.DataFrame:
    # Similar rows take the same branches, so the forest is nearly twice as fast when they follow each other.
    order = KDTree(scaled, leafsize=32, balanced_tree=False, compact_nodes=False).indices
    chunks = np.array_split(order, 1 + len(scaled) // CHUNK_ROWS)
    # Threads, because walking the trees releases the GIL and a forest is slow to send to another process.
    with ThreadPoolExecutor(cpu_count()) as threads:
        scored = list(threads.map(lambda rows: _chunk_signals(norms, forest, scaled[rows], measure, gmm), chunks))
    return pd.concat(scored).take(np.argsort(order)).reset_index(drop=True).round(DECIMALS)


def _chunk_signals(
    norms: Norms, forest: IsolationForest, scaled: np.ndarray, measure: Distances, gmm: GaussianMixture
) -> pd.DataFrame:
    distances = measure(scaled)
    centre = distances.argmin(axis=1)
    deviations = np.abs(scaled - norms.scaled_medians[centre]) / norms.spreads[centre]
    return pd.DataFrame(
        {
            "centre": centre,
            "distance": distances.min(axis=1),
            "membership": gmm.predict_proba(scaled).max(axis=1),
            "deviation": deviations.max(axis=1),
            "feature": deviations.argmax(axis=1),
            "isolation": -forest.score_samples(scaled),
        }
    )


def _robust_spread(scaled: np.ndarray) -> np.ndarray:
    low, median, high = np.quantile(scaled, [0.25, 0.5, 0.75], axis=0)
    options = [1.4826 * np.median(np.abs(scaled - median), axis=0), (high - low) / 1.349, scaled.std(axis=0)]
    return np.select([option > 1e-8 for option in options], options, 1.0)


def _upper_threshold(scores: pd.Series, share: float) -> float:
    """The quantile, or just past it if so many rows tie there that they would flood the flag."""
    threshold = float(scores.quantile(1 - share))
    flooded = (scores >= threshold).sum() > max(2 * share * len(scores), 1)
    return float(np.nextafter(threshold, np.inf)) if flooded else threshold


def _percentile(scores: pd.Series, known: pd.Series) -> np.ndarray:
    """Percentile rank among the known scores, with ties in the middle of their run."""
    ordered = np.sort(known)
    rank = (np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right") + 1) / 2
    return np.minimum(rank / len(ordered), 1.0)


def _bounds(raw: pd.DataFrame) -> np.ndarray:
    # Quantiles, so that one absurd training value is itself outside the range and does not stretch it.
    low, high = raw.quantile(0.01, interpolation="higher"), raw.quantile(0.99, interpolation="lower")
    span = np.where(high > low, high - low, raw.max() - raw.min())
    return np.array([low - RANGE_MARGIN * span, high + RANGE_MARGIN * span])


def _far_outside(raw: pd.DataFrame, bounds: np.ndarray) -> pd.Series:
    low, high = bounds
    excess = np.maximum(low - raw.to_numpy(), raw.to_numpy() - high) / np.maximum(high - low, 1e-12)
    return pd.Series(raw.columns[excess.argmax(axis=1)]).where(excess.max(axis=1) > 0)
