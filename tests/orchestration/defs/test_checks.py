"""Each blocking check of the Python assets, shown to fail on a step that has gone wrong."""

import io

import joblib
import pandas as pd
import pytest

from orchestration.definitions import build_definitions
from orchestration.defs.assets import evidence, gold, inputs, models, publishing, segments
from orchestration.defs.assets.publishing import TABLES
from tests.support import (
    CHECKOUT,
    berka,
    current,
    dagster_instance,
    failed_checks,
    materialise,
    new_home,
    query,
    releases,
    write_extract,
)


@pytest.fixture
def spoil(monkeypatch):
    """Changes a gold table on its way out of the step that makes it."""

    def wrap(name, change):
        def faulty(context, **tables):
            return gold.gold_outputs(
                context, **{n: change(table) if n == name else table for n, table in tables.items()}
            )

        for module in (inputs, models, evidence, segments, publishing):
            monkeypatch.setattr(module, "gold_outputs", faulty)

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


def test_a_saved_model_that_gives_other_segments(later_home, monkeypatch):
    def swap_centres(named, real=models.model_files):
        files = real(named)
        kmeans, changed = joblib.load(io.BytesIO(files["clustering_model.joblib"])), io.BytesIO()
        kmeans.cluster_centers_ = kmeans.cluster_centers_[::-1].copy()
        joblib.dump(kmeans, changed)
        return files | {"clustering_model.joblib": changed.getvalue()}

    monkeypatch.setattr(models, "model_files", swap_centres)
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
    berka(
        "run", write_extract(tables, tmp_path / "odd"), home=new_home(empty_home, "model.segment_dormant = true")
    ).ok()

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


@pytest.mark.slow
def test_after_a_failed_check_no_subset_of_assets_releases_anything(tables, empty_home):
    folder = write_extract(tables, empty_home / "extracts/bank")
    berka("run", home=empty_home).ok()
    assert materialise(empty_home, "bank", job="remodel") == ""

    tables["trans"].loc[5, "amount"] = "-1"
    write_extract(tables, folder)
    assert "Materialise these first: extract_files" in materialise(empty_home, "bank", job="remodel")
    assert "Materialise these first: extract_files" in materialise(empty_home, "bank", "release")
    berka("run", home=empty_home).failed()
    # dbt builds gold from the bad silver if it is asked to, but the gate knows of the failed check.
    after_silver = [path.stem for path in CHECKOUT.glob("dbt_project/models/[gi]*/**/*.sql")]
    assert materialise(empty_home, "bank", *after_silver) == ""
    assert "silver/transactions" in materialise(empty_home, "bank", job="remodel")
    assert "Materialise" in materialise(empty_home, "bank", "release")
    assert len(releases(empty_home)) == 1
    assert "is negative" in berka("status", home=empty_home).ok()


@pytest.mark.slow
def test_the_gate_holds_back_results_that_failed_a_check_or_are_older_than_their_inputs(built_home, spoil, monkeypatch):
    new_home(built_home, "names.pension.name = 'Retired'")
    spoil("segment_profiles", lambda table: table.assign(population_size=table.population_size + 1))
    assert "sizes_add_up" in materialise(built_home, "bank", job="remodel")
    monkeypatch.undo()
    assert "gold/segment_profiles" in materialise(built_home, "bank", "release_info", "report", "release")
    made_together = ("customer_segments", "behavioral_outliers", "segment_profiles", "natural_groups")
    assert materialise(built_home, "bank", *made_together) == ""
    assert "first: gold/segment_outcomes, gold/release_info" in materialise(built_home, "bank", "release")
    assert len(releases(built_home)) == 2
    rest = ("segment_history", "segment_migration", "segment_rules", "segment_outcomes", "release_info", "report")
    assert materialise(built_home, "bank", *rest, "release") == ""
    assert "Retired" in set(query(built_home, "from segment_profiles").segment_name)


@pytest.mark.slow
def test_the_gate_does_not_publish_what_a_deleted_run_has_stored(built_home, spoil):
    everything_else = [key.path[-1] for key in build_definitions(built_home).resolve_all_asset_keys()]
    everything_else.remove("release")
    assert materialise(new_home(built_home, "outliers.share = 0.05"), "bank", *everything_else) == ""
    spoil("segment_profiles", lambda table: table.assign(population_size=0))
    assert "sizes_add_up" in materialise(built_home, "bank", job="remodel")
    with dagster_instance(built_home) as instance:
        instance.delete_run(instance.get_run_ids(limit=1)[0])
    assert "gold/segment_profiles" in materialise(built_home, "bank", "release")
    assert len(releases(built_home)) == 2


@pytest.mark.slow
def test_files_that_change_during_a_run_are_not_published_and_not_rejected(tables, empty_home, spoil):
    folder = write_extract(tables, empty_home / "extracts/bank")

    def append_meanwhile(table):
        with (folder / "card.asc").open("a") as file:
            file.write("\n")
        return table

    spoil("pca_variance", append_meanwhile)
    assert "changed during the run" in berka("run", home=empty_home).failed()
    assert current(empty_home) is None
    assert "bank, failed at" in berka("status", home=empty_home).ok()
