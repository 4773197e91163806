"""Homes that earlier versions wrote must open whole in this one.

Each has two releases of a generated bank. It was made under scikit-learn 1.7.2, and its reports are cut short.
"""

import json
import subprocess

import pandas as pd
import pytest
import sklearn

from tests.feeds import land, period
from tests.kills import assert_whole
from tests.support import CHECKOUT, SCORABLE, berka, current, query, read_extract, releases


@pytest.fixture(params=sorted((CHECKOUT / "tests/fixtures").glob("*.tar.xz")), ids=lambda path: path.name)
def stored(request, tmp_path):
    subprocess.run(["tar", "-xJf", request.param, "-C", tmp_path], check=True)
    return tmp_path / "home"


def test_a_model_from_another_scikit_learn_gives_the_same_segments(stored, tmp_path):
    assert (
        json.loads((stored / "current/manifest.json").read_text())["libraries"]["scikit-learn"] != sklearn.__version__
    )
    query(stored, SCORABLE).to_parquet(tmp_path / "in.parquet")
    berka("score", tmp_path / "in.parquet", "-o", tmp_path / "now.parquet", home=stored).ok()
    now = pd.read_parquet(tmp_path / "now.parquet")
    then = query(stored, "from customer_segments left join behavioral_outliers using (account_id) order by account_id")
    for column in ("segment_id", "pca_component_1", "centroid_distance", "gmm_max_membership_probability"):
        pd.testing.assert_series_equal(now[column].astype(float), then[column].astype(float))
    assert now.segment_name.equals(then.segment_name)


def test_it_can_be_read_built_upon_and_rolled_back(stored):
    assert_whole(stored)
    assert "Pension and bills" in berka("status", home=stored).ok()
    assert "1997-12-31" in berka("explain", 1, home=stored).ok()
    assert json.loads(berka("status", "--json", home=stored).ok())["current"]["release_id"] == current(stored)
    exported = query(stored, f"from ({berka('export-sql', home=stored).ok()}) order by account_id")
    assert exported.equals(query(stored, "select account_id, segment_id from customer_segments order by account_id"))
    berka("promote", home=stored).ok()
    assert query(stored, "from segment_history").as_of_date.nunique() == 2
    for _ in range(2):
        berka("rollback", home=stored).ok()
    assert current(stored) == releases(stored)[0]


@pytest.mark.slow
def test_it_remembers_its_extract_rolls_back_and_takes_a_new_one(stored):
    bank = ["--accounts", 150, "--seed", 7]  # As in the stored home.
    berka("generate", stored / "extracts/bank", *bank).ok()
    assert "Nothing to do" in berka("run", home=stored).ok()
    berka("rollback", home=stored).ok()
    assert "Nothing to do" in berka("run", home=stored).ok()
    model = query(stored, "from release_info").model_id[0]
    berka("generate", stored / "extracts/june", *bank, "--until", "1998-06-30").ok()
    berka("run", home=stored).ok()
    assert_whole(stored)
    history = query(stored, "from segment_history")
    assert (set(history.as_of_date.astype(str)), set(history.model_id)) == ({"1997-12-31", "1998-06-30"}, {model})


@pytest.mark.slow
def test_a_period_continues_its_history_or_asks_for_a_whole_extract_first(stored, tmp_path):
    has_history = (stored / "history").exists()
    berka("rollback", home=stored).ok()
    berka("generate", tmp_path / "bank", "--accounts", 150, "--seed", 7).ok()
    tables = read_extract(tmp_path / "bank")
    month = land(stored, "january", period(tables, "980101", "980131"))
    if not has_history:
        assert "One whole extract is needed first" in berka("run", month, home=stored).failed()
        land(stored, "whole", period(tables, last="971231"))
    berka("run", home=stored).ok()
    assert current(stored).endswith("1998-01-31")
    assert_whole(stored)
    berka("prune", "--keep", 1, home=stored).ok()
    assert query(stored, "from segment_history").as_of_date.nunique() == 2
