"""Ids, names, migration and drift from one extract to the next."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from ml.monitoring.drift import feature_drift
from ml.monitoring.identity import inherit_ids, migration
from ml.segmentation.naming import match_rules
from ml.segmentation.profiles import descriptive_names
from ml.settings import Condition, DriftSettings, NameRule

RULES = {
    key: NameRule(
        name=key, statistic=key, goes_to="highest", only_if=[{"statistic": key, "is": ">=", "times_portfolio": 2}]
    )
    for key in ("pension", "cash")
}
USUAL = pd.Series({"pension": 0.2, "cash": 0.2})


def test_relabelled_segments_get_their_old_ids_back():
    published = pd.Series(np.repeat([3, 7, 8], 30))
    assert inherit_ids(published.map({3: 2, 7: 0, 8: 1}), 3, [published], 9, 0.3).tolist() == [7, 8, 3]


def test_a_segment_without_a_counterpart_gets_an_id_never_used():
    published = pd.Series([0] * 50 + [1] * 45 + [2] * 5)
    labels = pd.Series([0] * 35 + [2] * 15 + [1] * 35 + [2] * 15)
    assert inherit_ids(labels, 3, [published], 6, 0.3).tolist() == [0, 1, 6]


def test_without_shared_accounts_all_ids_are_new():
    assert inherit_ids(pd.Series([0, 1]), 2, [pd.Series([0, 1], index=[8, 9])], 2, 0.3).tolist() == [2, 3]


def test_a_group_that_was_missing_from_a_release_gets_its_id_back():
    labels = pd.Series([0] * 60 + [1] * 30 + [2] * 10)
    merged, before, long_ago = pd.Series([4] * 100), labels.map({0: 4, 1: 5, 2: 5}), labels.map({0: 5, 1: 4, 2: 4})
    assert inherit_ids(labels, 3, [merged, before, long_ago], 6, 0.3).tolist() == [4, 5, 6]


assignments = st.dictionaries(st.integers(0, 20), st.none() | st.integers(0, 3), min_size=1)


@given(assignments, assignments)
def test_migration_counts_every_account_of_either_side_once(before, after):
    cohort = pd.Series("young", index=list(after))
    table = migration(pd.Series(before, dtype="Int64"), pd.Series(after, dtype="Int64"), cohort)
    counts = table.groupby("movement").accounts.sum()
    assert counts.sum() == len(before.keys() | after.keys())
    assert counts.get("gone", 0) == len(before.keys() - after.keys())
    assert counts.get("stayed", 0) == sum(1 for key, s in before.items() if s is not None and after.get(key) == s)


def test_a_name_is_given_only_if_its_condition_holds():
    segments = pd.DataFrame({"pension": [0.1, 0.6], "cash": [0.3, 0.9]})
    assert match_rules(segments, USUAL, RULES, {}) == {1: "pension"}


def test_an_inherited_name_stays_only_while_its_condition_holds():
    segments = pd.DataFrame({"pension": [0.5, 0.6, 0.0], "cash": [0.0, 0.0, 0.1]})
    assert match_rules(segments, USUAL, RULES, {0: "pension", 2: "cash"}) == {0: "pension"}


def test_naming_the_same_segments_again_changes_nothing():
    picky = RULES["pension"].model_copy(update={"only_if": (Condition(statistic="cash", value=0.5, **{"is": "<"}),)})
    rules, segments = RULES | {"pension": picky}, pd.DataFrame({"pension": [0.9, 0.8], "cash": [0.9, 0.1]})
    first = match_rules(segments, USUAL, rules, {})
    assert first == match_rules(segments, USUAL, rules, first) == {0: "cash"}


def test_a_bank_without_pensions_has_no_pension_segment():
    assert match_rules(pd.DataFrame({"pension": [0.0, 0.0], "cash": 0.0}), 0 * USUAL, RULES, {}) == {}


def test_names_from_features_are_never_the_same():
    names = descriptive_names(pd.DataFrame({"a": [1.0, 2.0, -1.0, 0.1]}), {"a": "activity"})
    assert list(names.values()) == ["High activity (0)", "High activity (1)", "Low activity", "Near the average"]


def drift(training, current):
    return feature_drift(pd.DataFrame({"x": training}), pd.DataFrame({"x": current}), DriftSettings()).iloc[0]


def test_drift_warns_and_then_blocks_as_a_feature_moves():
    rng = np.random.default_rng(0)
    training = rng.normal(size=3000)
    assert [drift(training, rng.normal(shift, 1, 3000)).status for shift in (0.1, 0.7, 2)] == ["ok", "warn", "block"]


def test_two_small_samples_of_one_population_do_not_warn():
    rng = np.random.default_rng(0)
    results = pd.DataFrame(drift(rng.normal(size=120), rng.normal(size=120)) for _ in range(200))
    assert (results.psi > 0.25).mean() > 0.05
    assert (results.status != "ok").mean() <= 0.01


def test_a_spike_at_zero_has_a_bin_of_its_own():
    rng = np.random.default_rng(0)
    mostly_zero = np.where(rng.random(2000) < 0.95, 0, rng.random(2000))
    assert drift(mostly_zero, np.where(rng.random(2000) < 0.5, 0, rng.random(2000))).status == "block"
