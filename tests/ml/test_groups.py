"""Separated groups, and the boundaries between segments. tests/benchmarks/verdicts.py measures the error rates."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from ml.evidence.groups import find_groups
from ml.evidence.groups.boundaries import describe_boundaries, join_segments
from ml.evidence.groups.consensus import consensus, is_settled
from tests import cases


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def draw(family, rows=500):
    return family(np.random.default_rng(0), rows)


def boundaries_of(raw, labels, k, row_groups):
    raw = pd.get_dummies(raw, dtype=float)
    scaled = StandardScaler().fit_transform(raw)
    labels = KMeans(k, n_init=3, random_state=0).fit_predict(scaled) if labels is None else np.asarray(labels)
    return labels, describe_boundaries(raw, scaled, labels, row_groups, 42)


def groups_of(table, labels=None, k=3, **options):
    raw = pd.DataFrame(table).rename(columns="x{}".format)
    groups = find_groups(raw, **options)
    labels, boundaries = boundaries_of(raw, labels, k, groups.labels)
    segment_groups = join_segments(labels, boundaries)
    return SimpleNamespace(
        count=groups.count, row_groups=groups.labels, boundaries=boundaries, segment_groups=segment_groups
    )


@pytest.fixture
def beads():
    """Three groups in a row, and each row's group."""
    truth = np.repeat([0, 1, 2], [200, 150, 100])
    return cases.blur(np.random.default_rng(0), np.outer(truth, [9.0, 4, 0]), 1), truth


@pytest.mark.parametrize(
    "family",
    [
        cases.one_flat_column,
        cases.twenty_columns_three_factors,
        cases.pareto_wealth,
        cases.zeros_in_two_columns_at_once,
        cases.floors_and_ceilings,
        cases.binary_flags,
        cases.ratings_that_agree,
        cases.heaped_amounts,
        cases.copied_rows,
        cases.right_angle,
        cases.horseshoe_among_noise,
        cases.spiral,
        cases.rolled_sheet,
        cases.five_spokes,
        cases.one_category,
        cases.town_region_and_country,
        cases.bands_of_one_gradient,
        cases.flags_of_one_gradient,
        cases.one_service_measured_four_ways,
    ],
)
def test_a_table_without_groups_has_no_valley(family):
    groups = groups_of(draw(family))
    assert groups.count == 1
    assert set(groups.segment_groups.values()) == {0}
    assert "valley" not in set(groups.boundaries.boundary_kind)


@pytest.mark.parametrize(
    "family",
    [
        cases.two_in_one_column,
        cases.three_among_seventeen_irrelevant,
        cases.twelve_on_a_grid,
        cases.tight_medium_and_loose,
        cases.small_and_large_spenders,
        cases.groups_with_zeros_and_flags,
        cases.groups_of_ratings,
        cases.stacked_pancakes,
        cases.ring_around_a_blob,
        cases.linked_rings,
        cases.groups_with_wild_values,
        cases.categories_that_agree,
        cases.each_with_its_own_services,
    ],
)
def test_separated_groups_are_counted_whatever_k_is(family):
    groups = groups_of(draw(family, 600), k=5)
    assert groups.count == cases.CASES[family]
    assert len(set(groups.segment_groups.values())) <= groups.count


def test_a_ring_among_noise_is_one_group_although_its_two_bends_cancel_out():
    assert find_groups(pd.DataFrame(draw(cases.ring_among_noise, 1500))).count == 1
    assert find_groups(pd.DataFrame(draw(cases.linked_rings, 1500))).count == 2


def test_a_logarithm_opens_no_valley_between_a_pile_and_its_tail():
    assert groups_of(draw(cases.hockey_stick, 5000)).count == 1


def test_iris_has_two_groups_because_two_of_its_species_touch():
    iris = load_iris()
    assert adjusted_rand_score(groups_of(iris.data).row_groups, iris.target == 0) > 0.95


def test_rows_get_their_group_numbered_from_the_largest(beads):
    table, truth = beads
    assert (groups_of(table).row_groups == truth).mean() > 0.99


def test_only_neighbours_have_a_boundary_and_its_curve_shows_the_valley(beads):
    table, truth = beads
    boundaries = groups_of(table, np.array([4, 17, 9])[truth]).boundaries
    assert boundaries[["segment_a", "segment_b"]].to_numpy().tolist() == [[4, 17], [9, 17]]
    for boundary in boundaries.itertuples():
        assert (boundary.boundary_kind, boundary.rule) == ("valley", None)
        assert boundary.valley_depth > 0.9
        assert boundary.p_value < 1e-6
        assert set(boundary.separating_features.split(", ")) == {"x0", "x1"}
        start, middle, end = np.interp([0, 0.5, 1], boundary.density_position, boundary.density)
        assert middle < 0.1 < min(start, end) <= max(boundary.density) == 1


def test_segments_that_cut_one_group_share_its_id(beads):
    table, truth = beads
    groups = groups_of(table, np.where((truth == 0) & (table[:, 2] > 0), 3, truth))
    assert groups.segment_groups == {0: 0, 1: 1, 2: 2, 3: 0}
    cut = groups.boundaries.set_index(["segment_a", "segment_b"]).loc[0, 3]
    assert cut.boundary_kind == "cut"
    assert cut.valley_depth < 0.3


def test_segments_that_cut_across_the_groups_have_no_valley(beads):
    table, _ = beads
    groups = groups_of(table, (table[:, 2] > 0).astype(int))
    assert (groups.count, groups.segment_groups) == (3, {0: 0, 1: 0})


def test_segments_of_one_group_share_an_id_even_with_another_segment_between_them():
    table = draw(cases.ring_around_a_blob, 900)
    labels = np.where(np.linalg.norm(table, axis=1) < 2.5, 1, 2 * (table[:, 0] > 0))
    segment_groups = groups_of(table, labels).segment_groups
    assert segment_groups[0] == segment_groups[2]


def test_a_spike_at_zero_is_a_rule_and_no_group():
    rng = np.random.default_rng(0)
    overdrawn = rng.uniform(size=600) < 0.4
    groups = groups_of(np.c_[rng.normal(size=(600, 2)), overdrawn * rng.normal(10, 1, 600)], overdrawn.astype(int))
    assert groups.count == 1
    assert groups.boundaries[["boundary_kind", "rule"]].to_numpy().tolist() == [["rule", "x2 > 0"]]


def test_a_group_under_the_minimum_share_does_not_count():
    table = np.random.default_rng(0).normal(size=(1000, 3))
    table[:50] += 12
    assert groups_of(table).count == 2
    assert groups_of(table, min_share=0.1).count == 1


def test_the_result_ignores_row_order_and_the_count_ignores_segments_and_units(beads):
    table, truth = beads
    order = np.random.default_rng(1).permutation(len(table))
    groups, shuffled = groups_of(table, truth), groups_of(table[order], truth[order])
    np.testing.assert_array_equal(shuffled.row_groups, groups.row_groups[order])
    pd.testing.assert_frame_equal(shuffled.boundaries, groups.boundaries)
    np.testing.assert_array_equal(groups_of(table * [1e-9, 1, 1e12], k=7).row_groups, groups.row_groups)


def test_inputs_stay_unchanged(beads):
    table, truth = beads
    raw, scaled, labels = pd.DataFrame(table.copy()), table.copy(), truth.copy()
    describe_boundaries(raw, scaled, labels, find_groups(raw).labels, 0)
    for after, before in ((raw, table), (scaled, table), (labels, truth)):
        np.testing.assert_array_equal(after, before)


def test_constant_repeated_and_binary_columns_and_copied_rows_change_nothing(beads):
    table, _ = beads
    padded = np.c_[table, table[:, 0], np.ones(len(table)), np.arange(len(table)) % 2]
    assert groups_of(np.repeat(padded, 3, axis=0)).count == 3


def test_a_single_segment_has_an_empty_table_of_boundaries_with_the_same_columns(beads):
    table, truth = beads
    groups = groups_of(table, np.full(len(table), 7))
    assert (groups.count, groups.segment_groups, len(groups.boundaries)) == (3, {7: 0}, 0)
    pd.testing.assert_series_equal(groups.boundaries.dtypes, groups_of(table, truth).boundaries.dtypes)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "table",
    [
        np.zeros((50, 2)),
        np.eye(50)[:, :3],
        np.tile([[1.0, 5], [2, 3], [4, 4]], (17, 1))[:50],
        np.random.default_rng(0).normal(size=(50, 100)),
    ],
    ids=["constant", "rare flags", "three distinct rows", "more columns than rows"],
)
def test_a_degenerate_table_with_single_row_segments_gets_a_finite_answer(table):
    groups = groups_of(table, np.r_[0, 1, np.full(48, 2)])
    assert groups.count == 1
    assert groups.boundaries[["valley_depth", "p_value"]].stack().between(0, 1).all()
    assert np.isfinite(groups.boundaries.density.tolist()).all()


def test_missing_values_are_refused(beads):
    with pytest.raises(ValueError, match="finite"):
        find_groups(pd.DataFrame(beads[0] * np.nan))


def test_wine_has_its_three_cultivars_with_any_seed():
    wine = load_wine()
    for seed in range(3):
        assert adjusted_rand_score(find_groups(pd.DataFrame(wine.data), seed=seed).labels, wine.target) > 0.8


def test_a_split_is_firm_tentative_or_neither_by_the_share_of_the_searches_that_make_it():
    parts = np.repeat([0, 1, 2, 3], [200, 100, 50, 30])
    searches = np.array([np.array([0, 1 * (n < 9), 2 * (n < 5), 3 * (n < 1)])[parts] for n in range(10)])
    groups = consensus(searches, 0.02)
    np.testing.assert_array_equal(groups.labels, parts == 1)
    assert groups.support.tolist() == [0.9, 0.9]
    assert [(set(parts[groups.finer == part]), share) for part, share in groups.tentative.items()] == [({2}, 0.5)]
    assert not is_settled(groups)
    assert is_settled(consensus(np.tile(searches, (8, 1)), 0.02))


def test_without_groups_at_most_one_boundary_in_twenty_has_p_under_five_percent():
    rng, p_values = np.random.default_rng(0), []
    for columns, k, noise in [(2, 2, rng.uniform), (9, 2, rng.uniform), (2, 4, rng.uniform), (5, 3, rng.normal)] * 20:
        raw = pd.DataFrame(noise(size=(600, columns)))
        p_values += boundaries_of(raw, None, k, np.zeros(600, dtype=int))[1].p_value.tolist()
    assert len(p_values) >= 160
    assert np.mean(np.array(p_values) <= 0.05) <= 0.05
