"""K-means and Gaussian mixtures over a range of k, and the choice of k."""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from ml.errors import DataError
from ml.parallel import run_all
from ml.segmentation.mixture import fit_mixture
from ml.segmentation.separation import separation
from ml.settings import FitSettings


@dataclass(frozen=True)
class Choice:
    k: int
    source: str
    note: str


def fit_kmeans(scaled: np.ndarray, k: int, starts: int, seed: int) -> KMeans:
    # A view with fewer distinct rows than k is allowed; the group sizes that we report show it.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return KMeans(k, n_init=starts, random_state=seed).fit(scaled)


def fit_gmm(scaled: np.ndarray, k: int, settings: FitSettings, seed: int) -> GaussianMixture:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return fit_mixture(scaled, k, settings.gmm_starts, settings.gmm_variance_floor, seed)


def sweep_range(scaled: np.ndarray, settings: FitSettings) -> list[int]:
    most = min(len(np.unique(scaled, axis=0)), len(scaled) - 1)
    needed = settings.k or settings.min_k
    if needed > most:
        raise DataError(f"These rows can form at most {most} segments, and k is {needed}. Choose a smaller k.")
    ks = {*range(settings.min_k, settings.max_k + 1), needed}
    return sorted(k for k in ks if k <= most)


def kmeans_sweep(scaled: np.ndarray, settings: FitSettings) -> dict[int, KMeans]:
    ks = sweep_range(scaled, settings)[::-1]  # The slowest first, so that workers finish together.
    fits = run_all(partial(fit_kmeans, scaled, k, settings.kmeans_starts, settings.seed) for k in ks)
    return dict(sorted(zip(ks, fits, strict=True)))


def gmm_sweep(scaled: np.ndarray, settings: FitSettings) -> dict[int, GaussianMixture]:
    ks = sweep_range(scaled, settings)[::-1]
    fits = run_all(partial(fit_gmm, scaled, k, settings, settings.seed) for k in ks)
    return dict(sorted(zip(ks, fits, strict=True)))


def evaluate(scaled: np.ndarray, kmeans: dict[int, KMeans], gmms: dict[int, GaussianMixture]) -> pd.DataFrame:
    """One row per algorithm and k."""
    fits = pd.DataFrame(
        [{"algorithm": "K-means", "k": k, "inertia": fit.inertia_} for k, fit in kmeans.items()]
        + [{"algorithm": "GMM", "k": k, **_gmm_scores(scaled, fit)} for k, fit in gmms.items()]
    ).reindex(columns=["algorithm", "k", "inertia", "aic", "bic", "on_variance_floor"])
    fits.insert(3, "inertia_reduction_from_previous_k", 1 - fits.inertia / fits.inertia.shift())
    labels = [fit.labels_ for fit in kmeans.values()] + [fit.predict(scaled) for fit in gmms.values()]
    return fits.astype({"on_variance_floor": "boolean"}).join(separation(scaled, labels))


def _gmm_scores(scaled: np.ndarray, fit: GaussianMixture) -> dict[str, float | bool]:
    narrowest = np.linalg.eigvalsh(fit.covariances_).min()
    return {"aic": fit.aic(scaled), "bic": fit.bic(scaled), "on_variance_floor": bool(narrowest < 2 * fit.reg_covar)}


def choose_k(evaluation: pd.DataFrame, settings: FitSettings, active_k: int | None = None) -> Choice:
    table = evaluation[evaluation.algorithm == "K-means"].set_index("k")
    others = _other_criteria(table) + _mixture_caveats(evaluation[evaluation.algorithm == "GMM"].set_index("k"))
    if settings.k:
        return Choice(settings.k, "pinned", f"k = {settings.k} is pinned: a decision, not a finding.{others}")
    eligible = table.silhouette[table.smallest_group_share >= settings.min_segment_share]
    if eligible.empty:
        k = int(table.smallest_group_share.idxmax())
        reason = f"Every k leaves a segment under {settings.min_segment_share:.0%}; k = {k} comes closest."
        return Choice(k, "selected", reason + others)
    k = int(eligible.idxmax())
    reason = (
        f"Of the K-means solutions with no segment under {settings.min_segment_share:.0%}, "
        f"k = {k} has the highest silhouette ({eligible[k]:.3f})."
    )
    ties = [int(j) for j in eligible.index if j != k and eligible[k] - eligible[j] <= settings.near_tie]
    if ties:
        reason += " It is a near tie with " + " and ".join(f"k = {j} ({eligible[j]:.3f})" for j in ties) + "."
        # Otherwise a few rows would decide. Two segments can still be read as one, but not one as two.
        k = active_k if active_k is not None and active_k in [k, *ties] else max(k, *ties)
        reason += (
            f" The active model's k = {k} is therefore kept." if k == active_k else f" The largest, {k}, is taken."
        )
    return Choice(k, "selected", reason + others)


def mark_choice(evaluation: pd.DataFrame, choice: Choice) -> pd.DataFrame:
    selected = evaluation.k == choice.k
    return evaluation.assign(
        is_selected_k=selected, is_selected_solution=selected & (evaluation.algorithm == "K-means")
    )


def _other_criteria(table: pd.DataFrame) -> str:
    said = f" For K-means, Davies-Bouldin is best at k = {table.davies_bouldin.idxmin()}"
    if len(table) < 3:
        return said + "."
    # The elbow is the point that lies furthest below the straight line between the curve's ends.
    chord = np.interp(table.index, table.index[[0, -1]], table.inertia.iloc[[0, -1]])
    return f"{said}, and the elbow is at k = {(chord - table.inertia).idxmax()}."


def _mixture_caveats(table: pd.DataFrame) -> str:
    if table.empty:
        return ""
    best = table.bic.idxmin()
    said = f" The mixture's BIC is best at k = {best}"
    if best in (table.index.min(), table.index.max()):
        said += ", on the edge of the range"
    if table.on_variance_floor[best]:
        said += "; a component there sits on the variance floor, which flatters BIC"
    return said + "."
