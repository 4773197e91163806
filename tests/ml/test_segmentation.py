import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

from ml.errors import DataError
from ml.evidence.batch_kmeans import best_partitions
from ml.segmentation import sweep
from ml.segmentation.mixture import fit_mixture
from ml.segmentation.model import final_centres
from ml.segmentation.preprocessing import evidence_rows, feature_diagnostics, fit_preprocessing, scale, training_rows
from ml.segmentation.separation import separation
from ml.settings import FitSettings


def blobs(rows, weights, apart=6, width=6, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(weights), rows, p=np.divide(weights, sum(weights)))
    return pd.DataFrame(apart * np.eye(width)[truth] + rng.normal(size=(rows, width))).add_prefix("x"), truth


def evaluation(silhouettes, smallest=None):
    ks = range(2, 2 + len(silhouettes))
    columns = {
        "k": ks,
        "silhouette": silhouettes,
        "smallest_group_share": smallest or 0.1,
        "inertia": [100 / k for k in ks],
    }
    return pd.DataFrame(columns).assign(algorithm="K-means", davies_bouldin=1.0)


def test_a_constant_feature_is_reported_and_carries_no_weight_even_when_it_varies_later():
    frame = blobs(200, [1, 1])[0].assign(flat=7.0)
    pipeline = fit_preprocessing(frame)
    assert feature_diagnostics(pipeline, frame).query("is_constant").feature.tolist() == ["flat"]
    np.testing.assert_array_equal(scale(pipeline, frame.assign(flat=1e9)), scale(pipeline, frame))


def test_a_column_far_from_zero_keeps_its_differences():
    years = pd.DataFrame({"year": 1990 + np.random.default_rng(0).exponential(3, 500)})
    scaled = scale(fit_preprocessing(years), years)
    assert scaled.std() == pytest.approx(1)
    assert len(np.unique(scaled)) == 500


def test_scaled_values_stay_finite_far_outside_the_training_range():
    frame = pd.DataFrame({"x": 100 - np.random.default_rng(0).exponential(5, 300)})
    assert np.isfinite(scale(fit_preprocessing(frame), pd.DataFrame({"x": [1e300, -1e300]}))).all()


def test_one_pass_of_distances_gives_scikit_learns_silhouettes():
    values = blobs(700, [3, 2, 1], apart=2)[0].to_numpy()
    partitions = [KMeans(k, random_state=0).fit_predict(values) for k in (2, 5)] + [np.arange(700) == 3]
    assert separation(values, partitions).silhouette.tolist() == pytest.approx(
        [silhouette_score(values, p) for p in partitions]
    )


@pytest.mark.parametrize("apart", [0, 3])
def test_batched_kmeans_is_as_tight_as_scikit_learns(apart):
    values = blobs(1000, [5, 3, 2, 1], apart)[0].to_numpy() + 50
    for k, found in zip([2, 4, 8], best_partitions(values, [2, 4, 8], 10, np.random.default_rng(0)), strict=True):
        assert found.inertia == pytest.approx(KMeans(k, n_init=10, random_state=0).fit(values).inertia_, rel=0.01)
        within = values - pd.DataFrame(values).groupby(found.labels).transform("mean").to_numpy()
        assert found.inertia == pytest.approx(np.square(within).sum(), rel=1e-3)


def test_batched_kmeans_copes_with_fewer_distinct_rows_than_k():
    (found,) = best_partitions(np.repeat([[0.0], [1.0]], 50, axis=0), [5], 3, np.random.default_rng(0))
    assert found.inertia == pytest.approx(0)


def test_k_has_the_highest_silhouette_among_solutions_without_a_tiny_segment():
    assert sweep.choose_k(evaluation([0.6, 0.3, 0.4], smallest=[0.01, 0.1, 0.1]), FitSettings()).k == 4


def test_a_near_tie_is_said_and_keeps_the_active_k():
    table = evaluation([0.2, 0.300, 0.305])
    assert "near tie with k = 3" in sweep.choose_k(table, FitSettings()).note
    assert [sweep.choose_k(table, FitSettings(), active).k for active in (None, 2, 3)] == [4, 4, 3]


def test_a_near_tie_goes_to_the_larger_k_unless_the_smaller_is_active():
    table = evaluation([0.305, 0.300, 0.2])
    assert [sweep.choose_k(table, FitSettings(), active).k for active in (None, 2, 4)] == [3, 2, 3]


def test_a_pinned_k_is_labelled_and_swept_even_outside_the_range():
    settings = FitSettings(k=11)
    assert sweep.choose_k(evaluation([0.2, 0.3]), settings).source == "pinned"
    assert sweep.sweep_range(blobs(100, [1])[0].to_numpy(), settings)[-1] == 11
    with pytest.raises(DataError, match="at most 2 segments"):
        sweep.sweep_range(np.repeat([[0.0], [1.0]], 50, axis=0), settings)


def test_the_note_says_when_bic_is_best_on_the_edge_and_on_the_variance_floor():
    values = np.column_stack([np.arange(300) % 3, np.random.default_rng(0).normal(size=300)])
    settings = FitSettings(max_k=3, kmeans_starts=2, gmm_starts=10)
    values[:, 0] *= 10
    table = sweep.evaluate(values, sweep.kmeans_sweep(values, settings), sweep.gmm_sweep(values, settings))
    assert (
        "on the edge of the range; a component there sits on the variance floor" in sweep.choose_k(table, settings).note
    )


def test_a_sampled_fit_agrees_with_a_full_fit_and_keeps_a_segment_of_three_percent():
    rng = np.random.default_rng(0)
    truth = rng.choice(4, 120_000, p=[0.47, 0.3, 0.2, 0.03])
    centres = 4 * np.vstack([np.eye(3), np.ones(3)]).repeat(3, axis=1)
    frame = pd.DataFrame(centres[truth] + rng.normal(size=(120_000, 9))).add_prefix("x")
    settings = FitSettings(max_k=6, kmeans_starts=10)
    pipeline = fit_preprocessing(training_rows(frame, settings))
    sample, everything = scale(pipeline, evidence_rows(frame, settings)), scale(pipeline, frame)
    fits = sweep.kmeans_sweep(sample, settings)
    k = sweep.choose_k(sweep.evaluate(sample, fits, {}), settings).k
    labels = final_centres(fits[k], scale(pipeline, training_rows(frame, settings))).predict(everything)
    assert adjusted_rand_score(labels, KMeans(k, n_init=10, random_state=0).fit_predict(everything)) >= 0.95
    found = labels == np.bincount(labels[truth == 3]).argmax()
    assert (found & (truth == 3)).sum() / (found | (truth == 3)).sum() > 0.8


@pytest.mark.parametrize("k", [2, 5])
def test_our_mixture_is_scikit_learns_also_on_the_variance_floor(k):
    values = blobs(600, [3, 2, 1], apart=2)[0].to_numpy(copy=True)
    values[:, 0] = values[:, 0] > 2
    ours, theirs = fit_mixture(values, k, 3, 1e-6, 7), GaussianMixture(k, n_init=3, random_state=7).fit(values)
    assert ours.bic(values) == pytest.approx(theirs.bic(values), rel=1e-7)
    np.testing.assert_allclose(ours.predict_proba(values), theirs.predict_proba(values), atol=1e-6)
    np.testing.assert_allclose(ours.covariances_, theirs.covariances_, atol=1e-7)
