"""From features in their own units to the space in which rows are clustered."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler

from ml.errors import DataError
from ml.settings import FitSettings

# Yeo-Johnson can overflow on a value far outside its training range. Beyond this many SD, "far" is all we need to know.
LIMIT = 1e6
# Dividing by this leaves a constant feature without weight, even if it varies in later data.
NO_WEIGHT = 1e300


def sample_rows(rows: int, size: int, seed: int) -> np.ndarray:
    """Positions of a seeded sample, in their original order; all of them if there are few enough."""
    if rows <= size:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, size, replace=False))


def training_rows(frame: pd.DataFrame, settings: FitSettings) -> pd.DataFrame:
    return frame.iloc[sample_rows(len(frame), max(settings.training_size, settings.sample_size), settings.seed)]


def evidence_rows(frame: pd.DataFrame, settings: FitSettings) -> pd.DataFrame:
    return frame.iloc[sample_rows(len(frame), settings.sample_size, settings.seed)]


def new_pipeline(transform: str) -> Pipeline:
    power = [("yeo_johnson", PowerTransformer(standardize=False))] if transform == "yeo-johnson" else []
    return Pipeline([*power, ("scaler", StandardScaler())])


def fit_preprocessing(frame: pd.DataFrame, transform: str = "yeo-johnson", indicators: Sequence[str] = ()) -> Pipeline:
    """An indicator of a category is divided by the root of its share, as in factor analysis of mixed data (Pagès)."""
    is_indicator = frame.columns.isin(indicators)
    constant = (frame.min() == frame.max()).to_numpy()
    if constant.all():
        raise DataError(f"Nothing to segment: every row has the same {', '.join(frame.columns)}.")
    pipeline = new_pipeline(transform)
    values = frame.astype(float)
    if len(pipeline) > 1:
        values = _fit_power(pipeline[0], values, is_indicator)
    scaler = pipeline[-1].fit(values)
    scaler.scale_[is_indicator] = np.sqrt(scaler.mean_[is_indicator])
    scaler.scale_[constant] = NO_WEIGHT
    return pipeline


def _fit_power(power: PowerTransformer, frame: pd.DataFrame, is_left: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        values = power.fit_transform(frame)
        spread = values.std(axis=0)
    # A column that lies far from zero (a year, a price level) can get an exponent that rounds all its values
    # to one number, or overflows. Such a column is left as it is.
    ruined = ~np.isfinite(spread) | (spread < 1e-9 * np.abs(values).max(axis=0))
    power.lambdas_[ruined | is_left] = 1.0
    return power.transform(frame)


def scale(pipeline: Pipeline, frame: pd.DataFrame) -> np.ndarray:
    """`pipeline.transform`, kept finite."""
    values = frame[list(pipeline.feature_names_in_)].astype(float)
    with np.errstate(over="ignore"):
        if len(pipeline) > 1:
            values = np.nan_to_num(pipeline[0].transform(values), posinf=1e150, neginf=-1e150)
        scaled = pipeline[-1].transform(values)
    scaled[:, pipeline[-1].scale_ == NO_WEIGHT] = 0.0
    return np.ascontiguousarray(scaled.clip(-LIMIT, LIMIT))


def feature_diagnostics(pipeline: Pipeline, frame: pd.DataFrame) -> pd.DataFrame:
    raw = frame[list(pipeline.feature_names_in_)].astype(float)
    return pd.DataFrame(
        {
            "feature": raw.columns,
            "minimum": raw.min().to_numpy(),
            "median": raw.median().to_numpy(),
            "maximum": raw.max().to_numpy(),
            "skewness_before": raw.skew().to_numpy(),
            "skewness_after": pd.DataFrame(scale(pipeline, raw)).skew().to_numpy(),
            "yeo_johnson_lambda": pipeline[0].lambdas_ if len(pipeline) > 1 else np.nan,
            "is_constant": pipeline[-1].scale_ == NO_WEIGHT,
        }
    )


def feature_correlations(frame: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation for each pair of columns; undefined where one is constant."""
    matrix = frame.astype(float).rank().corr().to_numpy()
    a, b = np.triu_indices(len(matrix), k=1)
    return pd.DataFrame({"feature_a": frame.columns[a], "feature_b": frame.columns[b], "spearman": matrix[a, b]})
