"""The gap statistic: how much tighter K-means gets on the data than on reference tables without groups.

It is from Tibshirani, Walther and Hastie (2001). The uniform reference is theirs; the other two keep more of the data.
"""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from ml.evidence.batch_kmeans import best_partitions
from ml.parallel import Job
from ml.settings import EvidenceSettings

Draw = Callable[[np.random.Generator], np.ndarray]
# Keeps the logarithm finite for a table that has no more distinct rows than k.
MIN_INERTIA = 1e-9


def null_comparison(scaled: np.ndarray, inertias: Mapping[int, float], settings: EvidenceSettings, seed: int) -> Job:
    """Gives one row per null and k. `inertias` are those of the real rows."""
    ks = sorted(inertias)
    nulls: dict[str, Draw] = {
        "uniform": partial(_uniform, scaled.min(axis=0), scaled.max(axis=0), len(scaled)),
        "shuffle": partial(_shuffle, scaled),
        "copula": partial(_copula, np.sort(scaled, axis=0), _correlation_root(scaled)),
    }
    tasks = [
        partial(_inertias, draw, ks, settings.starts, (seed, number, repeat))
        for number, draw in enumerate(nulls.values())
        for repeat in range(settings.null_draws)
    ]

    def combine(drawn: list[list[float]]) -> pd.DataFrame:
        logs = np.log(np.maximum(drawn, MIN_INERTIA)).reshape(len(nulls), settings.null_draws, len(ks))
        real = np.log(np.maximum([inertias[k] for k in ks], MIN_INERTIA))
        curves = [_curve(name, ks, log - real, settings) for name, log in zip(nulls, logs, strict=True)]
        return pd.concat(curves, ignore_index=True).assign(draws=settings.null_draws, sample_size=len(scaled))

    return Job(tasks, combine)


def frozen_inertias(
    scaled: np.ndarray, labels: np.ndarray, ks: list[int], settings: EvidenceSettings, seed: int
) -> dict[int, float]:
    """The real rows' side of the comparison when no sweep was made in this space. At their own k, the labels count."""
    refits = best_partitions(scaled, ks, settings.starts, np.random.default_rng(seed))
    within = scaled - pd.DataFrame(scaled).groupby(labels).transform("mean").to_numpy()
    return {k: refit.inertia for k, refit in zip(ks, refits, strict=True)} | {len(set(labels)): np.square(within).sum()}


def _curve(name: str, ks: list[int], gaps: np.ndarray, settings: EvidenceSettings) -> pd.DataFrame:
    gap, sd = gaps.mean(axis=0), gaps.std(axis=0, ddof=1)
    beats = gap > np.maximum(settings.gap_sds * sd, settings.min_gap)
    top = gap.argmax()
    falls_after_top = gap[top] - gap[-1] > max(sd[top] + sd[-1], settings.min_gap)
    shape = "flat" if not beats.any() else "peaks" if falls_after_top else "stays_high"
    return pd.DataFrame({"null_model": name, "k": ks, "gap": gap, "gap_sd": sd, "beats_null": beats, "curve": shape})


def _inertias(draw: Draw, ks: list[int], starts: int, seed: tuple[int, ...]) -> list[float]:
    rng = np.random.default_rng(seed)
    return [partition.inertia for partition in best_partitions(draw(rng), ks, starts, rng)]


def _uniform(low: np.ndarray, high: np.ndarray, rows: int, rng: np.random.Generator) -> np.ndarray:
    return rng.uniform(low, high, (rows, len(low)))


def _shuffle(scaled: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.permuted(scaled, axis=0)


def _copula(sorted_columns: np.ndarray, root: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each column's own values, in the rank order of correlated normal draws."""
    order = (rng.standard_normal(sorted_columns.shape) @ root).argsort(axis=0)
    table = np.empty_like(sorted_columns)
    np.put_along_axis(table, order, sorted_columns, axis=0)
    return table


def _correlation_root(scaled: np.ndarray) -> np.ndarray:
    """A square root of the normal correlation matrix that has the data's Spearman correlations."""
    spearman = pd.DataFrame(stats.rankdata(scaled, axis=0)).corr().fillna(0).to_numpy()
    normal = 2 * np.sin(np.pi * spearman / 6)
    np.fill_diagonal(normal, 1)
    variances, axes = np.linalg.eigh(normal)
    return (axes * np.sqrt(variances.clip(0))) @ axes.T
