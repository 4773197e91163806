import json

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.metrics import adjusted_rand_score

from ml.assess import assess
from ml.errors import DataError
from ml.evidence.nulls import null_comparison
from ml.evidence.stability import segment_stability
from ml.missing import fill_from_neighbours
from ml.parallel import run_jobs
from ml.segmentation.sweep import fit_kmeans
from ml.settings import EvidenceSettings, FitSettings
from tests import cases
from tests.verdict_tables import TABLES

QUICK = {
    "fit": FitSettings(kmeans_starts=5, max_k=5),
    "evidence": EvidenceSettings(null_draws=3, subsamples=5, starts=2),
}


@pytest.mark.parametrize("verdict", TABLES)
def test_each_verdict_is_reached_and_explained_in_two_or_three_sentences(verdict):
    frame, k, groups = TABLES[verdict]
    result = assess(frame, k=k)
    assert (result.verdict, result.distinct_groups) == (verdict, groups)
    assert 2 <= result.explanation.count(". ") + 1 <= 3
    assert "Euclidean distance on Yeo-Johnson" in result.explanation
    assert result.segments.group_id.nunique() == groups


def test_groups_that_the_segments_do_not_follow_are_mentioned():
    result = assess(TABLES["distinct"][0], k=2, **QUICK)
    assert "the data has 8 firm groups, which these segments do not follow (--method groups" in result.explanation
    assert result.verdict != "distinct"
    assert not result.segments.is_distinct_group.any()
    assert result.group_labels.value_counts().sort_index().tolist() == result.groups.population_size.tolist()


@pytest.mark.parametrize("k", [None, 5])
def test_with_the_method_groups_no_segment_straddles_a_valley(k):
    frame = pd.DataFrame(cases.ring_around_a_blob(np.random.default_rng(0), 900))
    result = assess(frame, method="groups", k=k, **QUICK)
    assert result.labels.nunique() == result.selected_k == (k or 2)
    assert (pd.crosstab(result.labels, result.group_labels) > 0).sum(axis=1).eq(1).all()
    assert adjusted_rand_score(result.group_labels, np.linalg.norm(frame, axis=1) < 2.5) > 0.95
    assert result.verdict == ("partly_distinct" if k else "distinct")


def test_the_method_groups_says_when_there_are_none():
    result = assess(TABLES["continuum"][0], method="groups", **QUICK)
    assert "no firm groups, so K-means cuts it" in result.summary.k_explanation[0]


def test_categories_take_part_if_they_agree_and_codes_do_not():
    rng = np.random.default_rng(0)
    frame = cases.categories_that_agree(rng, 600).astype({"c0": str})
    frame = frame.assign(
        colour=rng.choice(["red", "blue"], 600),
        postcode=rng.choice([10_000, 70_000], 600) + rng.integers(999, size=600),
    )
    result = assess(frame, **QUICK)
    assert (result.distinct_groups, result.verdict) == (3, "distinct")
    assert result.columns_left_out == {"colour": "text", "postcode": "a code"}
    assert assess(frame, columns=["colour", "x0"], **QUICK).distinct_groups == 1


def test_scattered_gaps_are_filled_and_make_no_group_of_their_own():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(800, 12)))
    frame[0] += 9 * rng.integers(2, size=800)
    frame = frame.mask(rng.uniform(size=frame.shape) < 0.05)
    frame.iloc[0, :6] = np.nan
    result = assess(frame, **QUICK)
    assert result.labels.count() > 790
    assert pd.isna(result.labels[0])
    assert result.values_filled == frame[result.labels.notna()].isna().sum().sum()
    assert result.distinct_groups == 2


def test_a_large_table_without_groups_still_has_none_and_every_row_is_assigned():
    result = assess(pd.DataFrame(np.random.default_rng(0).gamma(2, size=(100_000, 4))), **QUICK)
    assert result.distinct_groups == 1
    assert result.summary.sample_size[0] == 5000
    assert result.labels.count() == result.segments.population_size.sum() == 100_000


def test_row_order_and_workers_change_nothing_and_the_input_is_untouched():
    frame = TABLES["continuum"][0]
    before, first = frame.copy(), assess(frame, **QUICK)
    with parallel_config("loky", n_jobs=2):
        second = assess(frame.sample(frac=1, random_state=0), **QUICK)
    assert first.to_dict() == second.to_dict()
    pd.testing.assert_series_equal(first.labels, second.labels.sort_index())
    pd.testing.assert_frame_equal(frame, before)


def test_it_says_what_it_left_out_and_why():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"paid": rng.normal(size=200), "income": rng.choice(10**6, 200, replace=False)})
    frame = frame.assign(
        customerId=rng.integers(0, 999, 200),
        line=range(200),
        town="Brno",
        one=1,
        member=frame.paid > 0,
        blank=np.nan,
        joined=pd.Timestamp("2020-01-01"),
        code=rng.random(200),
        since=rng.choice([20221231, 20230115], 200),
    )
    frame.loc[:2, "paid"] = np.nan
    found = json.loads(json.dumps(assess(frame, id_column="code", **QUICK).to_dict(), allow_nan=False))
    assert (found["columns"], found["rows"], found["rows_left_out"]) == (["paid", "income"], 197, 3)
    assert found["columns_left_out"] == {
        **dict.fromkeys(["customerId", "line", "code"], "an id"),
        **{
            "town": "text",
            "one": "constant",
            "member": "true or false",
            "blank": "empty",
            "joined": "a date",
            "since": "a date",
        },
    }


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (pd.DataFrame({"a": ["x", "y"] * 50}), {}, r"no column of numbers.*a \(text\)"),
        (pd.DataFrame({"a": [0.5, 1, np.inf] * 50}), {}, "row 2, column a: inf is not a finite number"),
        (pd.DataFrame({"a": np.linspace(0, 1, 20)}), {}, "Only 20 of 20 rows"),
        (pd.DataFrame({"a": [0.5, 1] * 50}), {"columns": ["b"]}, "no column 'b'"),
        (pd.DataFrame({"a": [f"x{n}" for n in range(100)]}), {"columns": ["a"]}, "does not hold numbers"),
        (pd.DataFrame(np.random.default_rng(0).random((60, 101))), {}, "the limit is 100"),
    ],
)
def test_an_unusable_table_is_refused_with_its_reason(frame, options, message):
    with pytest.raises(DataError, match=message):
        assess(frame, **options)


@pytest.mark.parametrize("columns", [{"a": [0.0, 1.5] * 40}, {"a": np.linspace(0, 1, 80)}, {"a": [0.0] * 79 + [2.5]}])
def test_degenerate_tables_have_no_groups(columns):
    assert assess(pd.DataFrame(columns), **QUICK).distinct_groups == 1


def test_only_the_copula_null_explains_correlated_columns():
    scaled = TABLES["continuum"][0].to_numpy()
    inertias = {k: fit_kmeans(scaled, k, 5, 0).inertia_ for k in (2, 3)}
    beaten = (
        run_jobs(null_comparison(scaled, inertias, EvidenceSettings(), 0))[0].groupby("null_model").beats_null.agg(list)
    )
    assert beaten.to_dict() == {"uniform": [True, True], "shuffle": [True, True], "copula": [False, False]}


def test_stability_is_perfect_for_islands_and_at_chance_for_random_labels():
    islands = np.repeat(20 * np.eye(4), 100, axis=0) + np.random.default_rng(0).normal(size=(400, 4))
    labellings = np.repeat([0, 1, 5, 6], 100), np.arange(400) % 4
    true, arbitrary = run_jobs(*(segment_stability(islands, labels, EvidenceSettings(), 0) for labels in labellings))
    assert (true[["coassignment", "jaccard"]] == 1).all(axis=None)
    assert arbitrary.coassignment.tolist() == pytest.approx(arbitrary.coassignment_chance.tolist(), abs=0.02)
    assert (arbitrary.stability == "unstable").all()


def test_a_constant_or_restated_category_and_a_column_of_lists_change_no_group():
    frame = cases.categories_that_agree(np.random.default_rng(0), 1800).rename(columns={"c0": "self"})
    frame = frame.drop(columns="c3")
    padded = frame.assign(is_first=frame.c1 == 0, tags=[[1]] * 1800, country="CZ")
    columns = [*frame, "is_first", "country"]
    assert {assess(padded, columns=chosen, **QUICK).distinct_groups for chosen in (None, columns)} == {3}


def test_rows_that_are_alike_do_not_all_get_their_missing_value_from_one_donor():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.integers(2, size=2000), "b": rng.integers(2, size=2000)}, dtype=float)
    filled = fill_from_neighbours(frame.assign(b=frame.b.mask(frame.index % 2 == 0)))[::2]
    assert filled.groupby("a").b.mean().between(0.3, 0.7).all()
