"""Principal components and t-SNE: for reading and plotting. Clustering uses the full space."""

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from ml.settings import FitSettings


def fit_pca(scaled: np.ndarray) -> PCA:
    return PCA(svd_solver="full").fit(scaled)


def leading_count(pca: PCA, variance_share: float) -> int:
    reached = int(np.searchsorted(np.cumsum(pca.explained_variance_ratio_), variance_share))
    return min(reached + 1, len(pca.components_))


def plane(pca: PCA, scaled: np.ndarray) -> np.ndarray:
    """The first two components; the second is 0 for a table of one column."""
    scores = pca.transform(scaled)[:, :2]
    return np.pad(scores, [(0, 0), (0, 2 - scores.shape[1])])


def pca_variance(pca: PCA, variance_share: float) -> pd.DataFrame:
    components = np.arange(1, len(pca.components_) + 1)
    return pd.DataFrame(
        {
            "component": components,
            "explained_variance_ratio": pca.explained_variance_ratio_,
            "cumulative_variance_ratio": np.cumsum(pca.explained_variance_ratio_),
            "is_leading": components <= leading_count(pca, variance_share),
        }
    )


def pca_loadings(pca: PCA, features: list[str]) -> pd.DataFrame:
    count = len(pca.components_)
    return pd.DataFrame(
        {
            "feature": np.tile(features, count),
            "component": np.repeat(np.arange(1, count + 1), len(features)),
            "loading": pca.components_.ravel(),
        }
    )


def tsne(scaled: np.ndarray, settings: FitSettings) -> np.ndarray:
    from sklearn.manifold import TSNE  # Off by default, so most runs need not import it.

    perplexity = min(settings.tsne_perplexity, (len(scaled) - 1) / 3)
    start = "pca" if scaled.shape[1] > 1 else "random"
    return TSNE(perplexity=perplexity, init=start, random_state=settings.seed).fit_transform(scaled)
