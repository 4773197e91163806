"""Gaussian mixtures with scikit-learn's starts, steps and stopping rule, at a fraction of its cost per step.

A component's log density is linear in a row's values and their products. With those worked out once, each half of an EM
step is one matrix product for all components, where scikit-learn passes over the rows once per component.
"""

from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

TOLERANCE = 1e-3
MAX_ITERATIONS = 100


class Components(NamedTuple):
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    precisions_cholesky: np.ndarray
    """Upper triangular; each times its transpose is the precision matrix."""


def fit_mixture(scaled: np.ndarray, k: int, starts: int, variance_floor: float, seed: int) -> GaussianMixture:
    """What `GaussianMixture(k, n_init=starts, reg_covar=variance_floor, random_state=seed).fit(scaled)` gives."""
    state, extended = np.random.RandomState(seed), np.column_stack([scaled, np.ones(len(scaled))]).T
    first, second = np.triu_indices(len(extended))
    products = extended[first] * extended[second]
    labels = (KMeans(k, n_init=1, random_state=state).fit(scaled).labels_ for _ in range(starts))
    runs = [_run(products, np.eye(k)[:, start], scaled.shape[1], variance_floor) for start in labels]
    lower_bound, converged, best = max(runs, key=lambda run: run[0])

    mixture = GaussianMixture(k, n_init=starts, reg_covar=variance_floor, random_state=seed)
    mixture.weights_, mixture.means_, mixture.covariances_, mixture.precisions_cholesky_ = best
    mixture.precisions_ = best.precisions_cholesky @ best.precisions_cholesky.mT
    mixture.lower_bound_, mixture.converged_, mixture.n_features_in_ = lower_bound, converged, scaled.shape[1]
    return mixture


def _run(products: np.ndarray, memberships: np.ndarray, width: int, floor: float) -> tuple[float, bool, Components]:
    upper, likelihood = np.triu_indices(width + 1), -np.inf
    components = _maximise(memberships @ products.T, upper, floor)
    for _ in range(MAX_ITERATIONS):
        logs = _coefficients(components, upper) @ products
        highest = logs.max(axis=0)
        # Lower still, a membership would be a subnormal number, on which arithmetic is very slow.
        memberships = np.exp(np.maximum(logs - highest, -300))
        totals = memberships.sum(axis=0)
        components = _maximise(memberships / totals @ products.T, upper, floor)
        previous, likelihood = likelihood, float((highest + np.log(totals)).mean())
        if abs(likelihood - previous) < TOLERANCE:
            return likelihood, True, components
    return likelihood, False, components


def _maximise(sums: np.ndarray, upper: tuple[np.ndarray, ...], floor: float) -> Components:
    width, sizes = upper[0][-1], sums[:, -1] + 10 * np.finfo(float).eps
    moments = np.empty((len(sums), width + 1, width + 1))
    moments[:, upper[0], upper[1]] = moments[:, upper[1], upper[0]] = sums / sizes[:, None]
    means = moments[:, -1, :-1].copy()
    covariances = moments[:, :-1, :-1] - means[:, :, None] * means[:, None, :] + floor * np.eye(width)
    return Components(
        sizes / sizes.sum(), means, covariances, np.triu(np.linalg.inv(np.linalg.cholesky(covariances)).mT)
    )


def _coefficients(components: Components, upper: tuple[np.ndarray, ...]) -> np.ndarray:
    """Per component, what each product adds to the log of its weight times its density."""
    weights, means, _, precisions_cholesky = components
    whitening = np.concatenate([precisions_cholesky, -means[:, None, :] @ precisions_cholesky], axis=1)
    # A product of two different values stands once in `products`, but twice in the quadratic form.
    coefficients = (whitening @ whitening.mT)[:, *upper] * np.where(upper[0] == upper[1], -0.5, -1)
    log_scale = np.log(np.diagonal(precisions_cholesky, axis1=1, axis2=2)).sum(axis=1) - means.shape[1] / 2 * np.log(
        2 * np.pi
    )
    coefficients[:, -1] += np.log(weights) + log_scale
    return coefficients
