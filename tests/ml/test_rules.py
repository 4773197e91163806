"""Short rules, run as SQL."""

import duckdb
import numpy as np
import pandas as pd
import pytest

from ml.assess import assess
from ml.segmentation import profiles
from ml.segmentation.rule_texts import Wording, rule_table
from ml.segmentation.rules import find_rules
from ml.settings import EvidenceSettings, FitSettings


def matches(frame, rules):
    return np.array([duckdb.from_df(frame).select(sql).fetchnumpy().popitem()[1] for sql in rules.rule_sql], dtype=bool)


def test_thresholds_are_round_and_words_say_what_the_sql_says():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"order": rng.uniform(0, 9e4, 4000), "cash": rng.uniform(size=4000)})
    frame["card"] = rng.random(4000) < 0.5
    labels = pd.Series(np.select([frame.order <= 30_020, (frame.cash > 0.2504) & frame.card], [3, 5], 8))
    wording = Wording({"order": "balance"}, shares=["cash"], flags=["card"])
    rules = rule_table(find_rules(frame, labels, [3, 5, 8, 9], 0), wording)
    assert rules.rule_text.tolist() == [
        "Balance at most 30,000.",
        "Balance over 30,000 and card and cash over 25%.",
        "Balance over 30,000, and either no card; or cash at most 25%.",
        "No short rule finds it.",
    ]
    assert rules.rule_sql[5] == '"order" > 30000 AND card AND cash > 0.25'
    assert rules.recall.head(3).min() > 0.99


@pytest.mark.parametrize("unit", [1e-90, 1e-5, 1, -1e12, 1e90])
def test_every_row_meets_exactly_one_rule_in_any_unit(unit):
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(600, 2)), columns=['a"; --', "b"])
    labels = frame.sum(axis=1).rank().floordiv(201).astype(int)
    met = matches(frame * unit, rule_table(find_rules(frame * unit, labels, [0, 1, 2], 0), Wording()))
    assert (met.sum(axis=0) == 1).all()
    assert (met.argmax(axis=0) == labels).mean() > 0.75


def test_precision_is_measured_on_rows_that_the_tree_never_saw():
    rng = np.random.default_rng(2)
    noise, labels = pd.DataFrame(rng.normal(size=(80, 60))), pd.Series(rng.integers(0, 2, 80))
    rules = find_rules(noise, labels, [0, 1], 0).values()
    assert sum(rule.held_out_rows for rule in rules) == 20
    assert np.mean([rule.precision for rule in rules]) < 0.7


def test_assess_words_a_rule_on_categories_by_their_values():
    kind = np.arange(300) % 2
    frame = pd.DataFrame({name: np.where(kind, "it's", "other") for name in ("plan", "channel", "tier")})
    frame["spend"] = np.random.default_rng(0).normal(size=300)
    result = assess(frame, k=2, fit=FitSettings(kmeans_starts=3), evidence=EvidenceSettings(null_draws=3, subsamples=5))
    assert (matches(frame, result.rules).argmax(axis=0) == result.labels).all()
    assert (matches(frame, result.groups).argmax(axis=0) == result.group_labels).all()
    assert result.rules.rule_text.str.fullmatch(r"(Plan|Channel|Tier) is (not )?(it's|other)\.").all()


def test_a_segment_is_not_called_low_where_its_median_is_above_the_whole():
    rows, segments = pd.DataFrame({"x": [-90, 6, 7, 3, 4, 5], "y": [1, 2, 3, 4, 5, 6]}), pd.Series([0, 0, 0, 1, 1, 1])
    medians = profiles.statistics(rows, segments, ["x", "y"], []), profiles.portfolio(rows, ["x", "y"], [])
    centres = ((rows - rows.mean()) / rows.std()).groupby(segments).mean()
    assert profiles.descriptive_names(profiles.confirmed(centres, *medians), {}) == {0: "Low y", 1: "High y"}


def test_rounding_does_not_erase_a_small_segment():
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(np.repeat([200, 3000], [4960, 40]), 20)})
    assert find_rules(frame, (frame.x > 1000).astype(int), [0, 1], 0)[1].recall == 1
