"""Each blocking check of the Python assets, shown to fail on a step that has gone wrong."""

import dataclasses
import functools
import io

import joblib
import pandas as pd
import pytest

from orchestration.defs import pipeline
from orchestration.defs.assets.publishing import TABLES
from orchestration.defs.assets.step import STEPS
from orchestration.defs.instance import open_instance
from orchestration.home import Home
from tests.support import berka, current, failed_checks, new_home, query, releases, write_extract


@pytest.fixture
def spoil(monkeypatch):
    def wrap(name, change, part="table"):
        compute = STEPS[name].compute

        @functools.wraps(compute)
        def faulty(*arguments):
            result = compute(*arguments)
            return dataclasses.replace(result, **{part: change(getattr(result, part))})

        monkeypatch.setattr(STEPS[name], "compute", faulty)

    return wrap


def assert_blocked(home, check, said):
    """A promotion runs every Python asset, without the seconds that dbt takes."""
    before = releases(home), current(home)
    assert said in berka("promote", home=home).failed()
    assert check in failed_checks(home)
    assert (releases(home), current(home)) == before


@pytest.mark.parametrize(
    "name", [n if n == "segment_history" else pytest.param(n, marks=pytest.mark.slow) for n in TABLES]
)
def test_a_repeated_row_breaks_a_tables_grain(later_home, spoil, name):
    spoil(name, lambda table: pd.concat([table, table.head(1)], ignore_index=True))
    assert_blocked(later_home, f"{name}.has_its_grain", f"{name}, check has_its_grain: Expected")


@pytest.mark.parametrize(
    ("name", "change", "check", "said"),
    [
        ("customer_segments", lambda t: t.iloc[1:], "has_every_account", "1 missing"),
        (
            "segment_profiles",
            lambda t: t.assign(population_size=t.population_size + 1),
            "sizes_add_up",
            "sizes that sum to",
        ),
        (
            "clustering_evaluation",
            lambda t: t.assign(is_selected_solution=t.is_selected_k),
            "one_solution_is_selected",
            "found 2",
        ),
    ],
)
def test_a_table_that_contradicts_the_others(later_home, spoil, name, change, check, said):
    spoil(name, change)
    assert_blocked(later_home, f"{name}.{check}", said)


def test_a_saved_model_that_gives_other_segments(later_home, spoil):
    def swap_centres(files):
        kmeans, changed = joblib.load(io.BytesIO(files["clustering_model.joblib"])), io.BytesIO()
        kmeans.cluster_centers_ = kmeans.cluster_centers_[::-1].copy()
        joblib.dump(kmeans, changed)
        return files | {"clustering_model.joblib": changed.getvalue()}

    spoil("saved_model", swap_centres, "value")
    assert_blocked(later_home, "customer_segments.saved_model_reproduces_them", "accounts that differ")


def test_too_few_usable_accounts(later_home):
    new_home(later_home, "model.min_observed_months = 71")
    assert_blocked(later_home, "accounts.enough_accounts_are_usable", "Expected at least 50 usable accounts")


def test_accounts_with_no_transactions_one_or_no_outflow_keep_their_row_without_a_segment(tables, empty_home, tmp_path):
    trans = tables["trans"]
    none, one, saver = tables["account"].query("date < '950101'").account_id[:3]
    kept = (trans.account_id != none) & ~((trans.account_id == one) & trans.duplicated("account_id"))
    trans = tables["trans"] = trans[kept & ((trans.account_id != saver) | (trans.type == "PRIJEM"))].copy()
    trans.loc[trans.account_id == saver, "balance"] = (
        trans.amount[trans.account_id == saver].astype(float).cumsum().map("{:.2f}".format)
    )
    berka("run", write_extract(tables, tmp_path / "odd"), home=empty_home).ok()

    rows = query(empty_home, "from customer_segments join customer_behavior_features using (account_id)").set_index(
        "account_id"
    )
    odd = rows.loc[[int(none), int(one), int(saver)]]
    assert odd.unsegmented_reason.tolist() == ["no transactions", *["inflow_to_outflow_ratio is undefined"] * 2]
    assert odd.segment_id.isna().all()
    assert odd.balance_std.isna().tolist() == [True, True, False]
    assert odd.is_dormant.tolist()[:2] == [True, True]
    assert (odd.total_outflow == 0).all()
    assert rows.segment_id[rows.observed_months < 3].isna().all()
    assert len(rows) == 300
    assert len(query(empty_home, "from behavioral_outliers")) == rows.segment_id.count()


def materialise(home, key, *assets, job=pipeline.PUBLISH):
    """As the UI does with a selection of assets. Returns the failures' messages."""
    definitions = pipeline.build_definitions(Home(home))
    with open_instance(Home(home)) as instance:
        selection = [k for k in definitions.resolve_all_asset_keys() if k.path[-1] in assets] or None
        result = definitions.resolve_job_def(job).execute_in_process(
            instance=instance, partition_key=key, asset_selection=selection, raise_on_error=False
        )
    return " ".join(map(str, pipeline.failures(result)))


def test_after_a_failed_check_no_subset_of_assets_releases_anything(tables, empty_home):
    folder = write_extract(tables, empty_home / "extracts/bank")
    berka("run", home=empty_home).ok()
    assert materialise(empty_home, "bank", job=pipeline.REMODEL) == ""
    assert materialise(empty_home, "bank", "pca") == ""
    assert "segmentation_model" in materialise(empty_home, "bank", "release")

    tables["trans"].loc[5, "amount"] = "-1"
    write_extract(tables, folder)
    assert "Materialise these first: extract_files" in materialise(empty_home, "bank", job=pipeline.REMODEL)
    berka("run", home=empty_home).failed()
    # dbt builds gold from the bad silver if it is asked to, but the silver check has left no stamp.
    materialise(empty_home, "bank", "as_of", "account_context", "customer_behavior_features")
    assert "silver/transactions" in materialise(empty_home, "bank", job=pipeline.REMODEL)
    assert "silver/transactions" in materialise(empty_home, "bank", "release")
    assert len(releases(empty_home)) == 1


@pytest.mark.slow
def test_files_that_change_during_a_run_are_not_published_and_not_rejected(tables, empty_home, spoil):
    folder = write_extract(tables, empty_home / "extracts/bank")

    def append_meanwhile(table):
        with (folder / "card.asc").open("a") as file:
            file.write("\n")
        return table

    spoil("pca", append_meanwhile)
    assert "changed during the run" in berka("run", home=empty_home).failed()
    assert current(empty_home) is None
    assert "bank, failed at" in berka("status", home=empty_home).ok()
