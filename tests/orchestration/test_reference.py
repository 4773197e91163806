"""The real sample, against figures that were computed independently. Needs BERKA_REFERENCE."""

import json
import runpy
import shutil

import joblib
import numpy as np
import pandas as pd
import pytest

from ml.assess import assess
from ml.segmentation.fit import fit_segments
from ml.settings import FitSettings
from orchestration.config.features import MODEL_FEATURES
from tests import planting
from tests.databases import assert_exported_sql_is_exact
from tests.feeds import COMPARED, land, period
from tests.support import (
    assert_same_features,
    berka,
    berka_process,
    current,
    query,
    read_extract,
    reference_folder,
    releases,
    rule_matches,
    times_100,
    write_extract,
)

# The expected figures do not cover these.
STATUS = ["has_closed", "has_gone_dormant"]


@pytest.fixture(scope="session")
def data():
    return reference_folder() / "berka"


@pytest.fixture(scope="session")
def expected(data):
    return json.loads((data / "sample_expected.json").read_text())


@pytest.fixture(scope="session")
def real(once, data):
    """With dormancy switched off, as it was for the expected figures."""

    def make(home):
        home.mkdir()
        (home / "berka.toml").write_text("model.segment_dormant = true")
        berka_process("run", data / "sample", home=home).ok()

    return once("real", make)


@pytest.fixture(scope="session")
def three_years(once, data):
    def make(home):
        for year in (1996, 1997, 1998):
            berka_process("run", data / "sample", "--as-of", f"{year}-12-31", home=home).ok()

    return once("three-years", make)


def test_all_39_features_agree(real, data):
    assert_same_features(
        query(real, "from customer_behavior_features").drop(columns=STATUS), pd.read_csv(data / "sample_features.csv")
    )


def test_the_five_segments_have_the_expected_sizes_and_names(real):
    profiles = query(real, "from segment_profiles order by population_size desc")
    assert profiles.population_size.tolist() == pytest.approx([439, 397, 270, 161, 78], abs=5)
    starts = ["Established", "Pension-associated", "High-activity", "Low-service", "High-volatility"]
    assert profiles.segment_name.str.split().str[0].tolist() == starts


@pytest.mark.slow
def test_by_default_it_has_the_same_five_names_and_planted_changes_show(real, data, tmp_path):
    home, tables = tmp_path / "home", read_extract(data / "sample")
    berka_process("run", data / "sample", home=home).ok()
    assert query(home, "from customer_segments").unsegmented_reason.dropna().tolist() == ["dormant"] * 2
    assert query(home, "from segment_profiles").segment_name.equals(query(real, "from segment_profiles").segment_name)

    old = np.random.default_rng(1).permutation(planting.old_accounts(tables))
    stopped, silent, closed = old[:100], old[100:200], old[200:250]
    changes = {
        **dict.fromkeys(stopped, planting.stop_income(5)),
        **dict.fromkeys(silent, planting.silence(12)),
        **dict.fromkeys(closed, planting.leave_balance(0, 1)),
    }
    tables = planting.plant(tables, changes)
    tables["account"]["closed_date"] = tables["account"].account_id.map(dict.fromkeys(closed, "981231"))
    berka_process("run", land(home, "planted", tables, synthetic=False), "--accept-changes", home=home).ok()
    segments = (
        query(home, "select account_id::varchar as id, segment_id from customer_segments").set_index("id").segment_id
    )
    adverse = query(home, "select account_id::varchar as id from behavior_changes where is_adverse").id
    assert np.isin(stopped, adverse).mean() >= 0.9
    assert segments.index.difference(old[:250]).isin(adverse).mean() <= 0.05
    assert segments[[*silent, *closed]].isna().all()


@pytest.mark.slow
def test_leaving_out_a_few_accounts_does_not_change_k(data):
    features = pd.read_csv(data / "sample_features.csv")[list(MODEL_FEATURES)]
    samples = (features.sample(frac=0.95, random_state=seed) for seed in range(20))
    assert {
        fit_segments(rows, FitSettings(), np.zeros(len(rows), int), with_mixtures=False).choice.k for rows in samples
    } == {5}


def test_the_sweep_components_and_sensitivity_agree(real, expected):
    for row in query(real, "from clustering_evaluation where algorithm = 'K-means'").to_dict("records"):
        figures = expected["kmeans"][str(row["k"])]
        assert row["is_selected_solution"] == (row["k"] == expected["selected_k"])
        for name in ("inertia", "silhouette", "davies_bouldin"):
            assert row[name] == pytest.approx(figures[name], rel=1e-3)
    assert query(real, "from pca_variance").explained_variance_ratio.tolist() == pytest.approx(
        expected["explained_variance_ratio"]
    )
    sensitivity = query(real, "from sensitivity_analysis").set_index("scenario")
    for scenario, figures in expected["sensitivity"].items():
        assert sensitivity.loc[scenario, list(figures)].to_dict() == pytest.approx(figures, abs=0.01)
    assert query(real, "from behavioral_outliers").isolation_forest_flag.sum() == expected["isolation_flags"]


def test_gaps_and_coassignment_agree(real, expected):
    gaps = query(real, "from null_comparison").set_index(["null_model", "k"]).gap
    for null, curve in expected["gap"].items():
        assert gaps[null].rename(str).to_dict() == pytest.approx(curve, abs=0.02)
    together = query(real, "select coassignment from segment_profiles order by population_size").coassignment
    by_size = [value for _, value in sorted(expected["coassignment_by_size"].items(), key=lambda item: int(item[0]))]
    assert together.tolist() == pytest.approx(by_size, abs=0.05)


def test_the_pickles_are_plain_scikit_learn_and_give_the_published_segments(real):
    pipeline, kmeans = (
        joblib.load(real / f"current/models/{name}.joblib") for name in ("preprocessing_pipeline", "clustering_model")
    )
    labels = kmeans.predict(pipeline.transform(query(real, "from customer_behavior_features")[list(MODEL_FEATURES)]))
    assert labels.tolist() == query(real, "from customer_segments").segment_id.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("spelling", ["plain", "ctu_export", "czech_spreadsheet", "english", "renamed_tables"])
def test_every_spelling_gives_the_same_features(data, spelling, tmp_path):
    berka("features", data / "spellings" / spelling, "-o", tmp_path / "features.csv").ok()
    assert_same_features(
        pd.read_csv(tmp_path / "features.csv").drop(columns=STATUS), pd.read_csv(data / "spellings/features.csv")
    )


@pytest.mark.slow
def test_the_verdict_at_five_segments_holds_over_ten_seeds(real, data):
    features = pd.read_csv(data / "sample_features.csv")[list(MODEL_FEATURES)]
    verdicts = {assess(features, k=5, fit=FitSettings(seed=seed)).verdict for seed in range(10)}
    assert verdicts == {query(real, "from segmentation_verdict").verdict[0]}


def test_its_salaried_accounts_are_one_of_three_firm_groups(real):
    groups = query(real, "from natural_groups order by population_size")
    assert len(groups) == 3
    assert groups.rate_receives_salary_like_deposit[0] > 0.9
    assert groups.segment_spread[0].count(";") >= 2


@pytest.mark.slow
def test_its_rules_are_short_its_sql_is_exact_and_its_bad_loans_show(real):
    assert rule_matches(real, "segment_rules", "segment_id") >= 0.9
    assert query(real, "from segment_rules").rule_sql.str.count(" OR ").max() <= 3
    assert_exported_sql_is_exact(real)
    worst = query(real, "from segment_outcomes where outcome = 'bad_loan' order by lift desc").iloc[0]
    assert (worst.segment_name, worst.stands_out, worst.is_circular) == ("High-volatility cash users", True, True)
    assert worst.description in berka("status", home=real).ok()


@pytest.mark.slow
def test_the_known_cases_get_their_verdicts():
    cases = runpy.run_path(str(reference_folder() / "structure_cases.py"))
    square, counts, five = (
        assess(pd.DataFrame(cases[name](np.random.default_rng(0), 1500)))
        for name in ("uniform_square", "count_gradient", "five_in_9d")
    )
    assert (square.verdict, counts.verdict, five.verdict) == ("no_structure", "continuum", "distinct")
    assert square.evaluation.set_index("k").silhouette[4] == pytest.approx(0.41, abs=0.015)


@pytest.mark.slow
def test_three_year_ends_share_one_model_and_its_names_without_a_drift_alarm(three_years):
    assert len(releases(three_years)) == 3
    history = query(three_years, "from segment_history")
    assert (history.as_of_date.nunique(), history.model_id.nunique()) == (3, 1)
    pairs = history[["segment_id", "segment_name"]].dropna().drop_duplicates()
    assert pairs.segment_id.is_unique
    assert pairs.segment_name.is_unique
    for release in releases(three_years):
        drift, moves, segments = (
            pd.read_parquet(three_years / f"releases/{release}/{name}.parquet")
            for name in ("feature_drift", "segment_migration", "customer_segments")
        )
        assert (drift.status == "ok").all()
        assert moves.accounts.sum() == len(segments)
        assert moves.accounts[moves.to_segment_id.isna()].sum() == segments.segment_id.isna().sum()


@pytest.mark.slow
def test_promotion_keeps_most_ids_passes_none_to_a_stranger_and_rolls_back(three_years, tmp_path):
    home = shutil.copytree(three_years, tmp_path / "home", symlinks=True)
    release, before = current(home), query(home, "from customer_segments")
    new_accounts = query(home, "from segment_profiles where segment_name = 'New accounts'").segment_id.item()
    berka_process("promote", home=home).ok()
    after = query(home, "from customer_segments")
    assert (after.segment_id == before.segment_id).mean() >= 0.7
    assert new_accounts not in set(after.segment_id)
    assert "New accounts" not in set(after.segment_name)
    berka_process("rollback", home=home).ok()
    assert current(home) == release
    pd.testing.assert_frame_equal(query(home, "from customer_segments"), before)


@pytest.mark.slow
def test_money_times_100_is_blocked_by_drift_alone_and_a_refit_publishes_it(real, data, tmp_path):
    home = shutil.copytree(real, tmp_path / "home", symlinks=True)
    folder = write_extract(times_100(read_extract(data / "sample")), tmp_path / "hellers", synthetic=False)
    message = berka_process("run", folder, home=home).failed()
    assert "drift in average_inflow" in message
    assert "average_balance (index" in message
    assert len(releases(home)) == 1
    berka_process("run", folder, "--refit", home=home).ok()
    assert len(releases(home)) == 2


@pytest.mark.slow
def test_month_by_month_gives_the_results_of_the_whole_extract_cut_at_that_date(three_years, data, tmp_path):
    """In four periods; `python -m tests.benchmarks.months` checks all 24 months."""
    home, tables = tmp_path / "home", read_extract(data / "sample")
    spans = [
        ("000000", "961231"),
        ("961220", "970131"),
        ("970201", "971130"),
        ("971130", "971231"),
        ("971201", "981231"),
    ]
    for first, last in spans:
        land(home, last, period(tables, first, last), synthetic=False)
    berka_process("run", home=home).ok()
    for whole in (three_years / "releases").glob("0*"):
        (fed,) = (home / "releases").glob(f"*{whole.name[4:]}")
        for table in COMPARED:
            pd.testing.assert_frame_equal(
                *(pd.read_parquet(r / f"{table}.parquet") for r in (fed, whole)), check_exact=True
            )
