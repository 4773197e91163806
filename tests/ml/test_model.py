import json

import numpy as np
import pandas as pd
import pytest

from ml.outliers.signals import FLAGS, fit_outliers
from ml.segmentation.components import fit_pca
from ml.segmentation.model import Model, final_centres
from ml.segmentation.model_format import from_parameters, to_parameters
from ml.segmentation.preprocessing import fit_preprocessing, scale
from ml.segmentation.sweep import fit_gmm, fit_kmeans
from ml.settings import FitSettings, OutlierSettings


def fit(frame, k=3, transform="yeo-johnson"):
    pipeline = fit_preprocessing(frame, transform)
    scaled = scale(pipeline, frame)
    kmeans, gmm = final_centres(fit_kmeans(scaled, k, 5, 0), scaled), fit_gmm(scaled, k, FitSettings(gmm_starts=1), 0)
    outliers = fit_outliers(frame, scaled, kmeans.transform, gmm, OutlierSettings(trees=50), 0)
    return Model("m", pipeline, fit_pca(scaled), kmeans, gmm, outliers, np.array([0, 4, 9])[:k], frame)


@pytest.fixture(scope="module")
def frame():
    return pd.DataFrame(np.random.default_rng(0).lognormal(size=(1000, 3)), columns=["ratio", "b", "c"])


@pytest.mark.parametrize("transform", ["yeo-johnson", "none"])
def test_a_model_restored_from_json_scores_exactly_as_before(frame, transform):
    model = fit(frame.assign(flat=1.0), transform=transform)
    restored = from_parameters(
        json.loads(json.dumps(to_parameters(model))), model.training, model.outliers.training_scores
    )
    new = model.training * 1.3
    pd.testing.assert_frame_equal(restored.assign(new), model.assign(new))
    pd.testing.assert_frame_equal(restored.score_outliers(new, 2), model.score_outliers(new, 2))


def test_each_signal_flags_about_one_percent_and_two_make_an_outlier(frame):
    scores = fit(frame).score_outliers(frame, 2)
    assert scores[FLAGS].sum().between(10, 13).all()
    assert scores.is_behavioral_outlier.equals(scores[FLAGS].sum(axis=1) >= 2)
    assert scores.composite_outlier_percentile.between(0, 1).all()


def test_an_account_scores_the_same_alone_as_in_a_crowd(frame):
    model = fit(frame)
    pd.testing.assert_frame_equal(model.score_outliers(frame.iloc[[17]], 2), model.score_outliers(frame, 2).iloc[[17]])


def test_ties_do_not_flood_a_flag():
    rng = np.random.default_rng(0)
    apart = pd.DataFrame(
        40 * rng.integers(0, 2, (1000, 1)) + rng.integers(0, 2, (1000, 3)), columns=list("abc"), dtype=float
    )
    scores = fit(apart, k=2).score_outliers(apart, 2)
    assert (scores.gmm_max_membership_probability == 1).all()
    assert (scores[FLAGS].mean() <= 0.02).all()


@pytest.mark.parametrize("in_training", [False, True])
def test_a_value_that_the_transform_hides_is_named_in_its_own_units(frame, in_training):
    odd = frame.copy()
    odd.loc[0, "ratio"] = 1e6
    scores = fit(odd if in_training else frame).score_outliers(odd, 2)
    assert scores.outside_training_range[0] == "ratio"
    assert scores.outside_training_range.count() == 1
    assert np.isfinite(scores.select_dtypes("number")).all(axis=None)


def test_the_margin_is_one_at_a_centre_and_the_runner_up_is_another_segment(frame):
    model = fit(frame, transform="none")
    centres = pd.DataFrame(model.preprocessing.inverse_transform(model.kmeans.cluster_centers_), columns=frame.columns)
    assigned = model.assign(centres)
    assert assigned.segment_id.tolist() == [0, 4, 9]
    assert assigned.assignment_margin.tolist() == pytest.approx([1, 1, 1], abs=1e-6)
    assert (assigned.runner_up_segment_id != assigned.segment_id).all()
