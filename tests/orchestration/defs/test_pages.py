"""What the UI is given to show, read from the Dagster instance."""

import os
import signal
import time

import dagster as dg
import psutil
import pytest

from orchestration.definitions import build_definitions
from tests.support import (
    BERKA,
    background,
    berka,
    current,
    dagster_instance,
    dagster_runs,
    materialise,
    new_home,
    query,
    times_100,
    wait_until,
    write_extract,
)


def latest(home, *key):
    with dagster_instance(home) as instance:
        return instance.get_latest_materialization_event(dg.AssetKey(key))


def shown(home, *key):
    return {name: entry.value for name, entry in latest(home, *key).asset_materialization.metadata.items()}


def assert_pages_show_the_current_release(home):
    info = query(home, "from release_info, segmentation_verdict").iloc[0]
    assert shown(home, "release")["release_id"] == current(home)
    assert shown(home, "segmentation_model")["model_id"] == info.model_id
    assert info.model_id in shown(home, "gold", "segment_profiles")["preview"]
    assert shown(home, "gold", "segmentation_verdict")["explanation"] == info.explanation
    assert shown(home, "gold", "customer_behavior_features")["dagster/row_count"] == info.accounts
    assert latest(home, "gold", "segment_profiles").asset_materialization.partition == info.extract


def test_after_a_rollback_the_pages_show_the_release_that_it_returned_to(later_home):
    berka("promote", home=later_home).ok()
    assert_pages_show_the_current_release(later_home)
    for _ in range(2):
        berka("rollback", home=later_home).ok()
        assert_pages_show_the_current_release(later_home)


def test_a_date_that_is_published_again_is_no_fresher_and_its_tables_keep_their_run(later_home, monkeypatch):
    monkeypatch.setattr("orchestration.defs.current_release.PUBLISHING_SECONDS", 1)
    before = latest(later_home, "release").timestamp
    berka("promote", home=later_home).ok()
    assert_pages_show_the_current_release(later_home)
    assert latest(later_home, "release").timestamp <= before
    # The UI shows a check's result only beside the event of the run that it checked.
    assert latest(later_home, "gold", "customer_segments").run_id == dagster_runs(later_home)[-1].run_id


@pytest.mark.slow
def test_an_early_cut_is_not_refused_for_drift_changes_no_page_and_makes_the_release_no_fresher(later_home, extract):
    before = latest(later_home, "release").timestamp
    berka(
        "run", extract, "--as-of", "1994-06-30", home=new_home(later_home, "drift = { warn = 0.01, block = 0.02 }")
    ).ok()
    assert "drift in" in (later_home / "current/manifest.json").read_text()
    assert_pages_show_the_current_release(later_home)
    assert latest(later_home, "release").timestamp <= before


@pytest.mark.slow
def test_an_older_extract_of_its_own_that_drifts_has_a_remedy_for_itself_alone(later_home, tables, tmp_path):
    command = ["run", write_extract(times_100(tables), tmp_path / "hellers"), "--as-of", "1996-12-31"]
    assert "run it with --accept-changes" in berka(*command, home=later_home).failed()
    berka(*command, "--accept-changes", home=later_home).ok()


def test_every_check_has_a_description(published):
    checks = [spec for assets in build_definitions(published).assets for spec in assets.check_specs]
    assert len(checks) > 90
    assert [spec.name for spec in checks if not spec.description] == []


def test_dbts_tables_show_their_size_and_columns_and_only_gold_its_rows(twice_published, tables):
    features = shown(twice_published, "gold", "customer_behavior_features")
    assert features["preview"].count("\n") == 11
    assert {column.name: column.type for column in features["dagster/column_schema"].columns}["has_card"] == "bool"
    for layer, name in (("bronze", "trans"), ("silver", "transactions")):
        table = shown(twice_published, layer, name)
        assert table["dagster/row_count"] == len(tables["trans"])
        assert table["preview"].count("\n") == 1


def test_a_message_names_the_launchpad_in_the_ui_and_a_flag_on_the_command_line(later_home):
    message = materialise(new_home(later_home, "model.k = 2"), "bank")
    assert "refit: true in the launchpad" in message
    assert "--" not in message
    assert "--refit" in berka("status", home=later_home).ok()


@pytest.mark.slow
def test_the_launchpads_refit_publishes_a_new_model(built_home):
    assert materialise(new_home(built_home, "model.k = 2"), "bank", job="remodel", refit=True) == ""
    assert len(query(built_home, "from segment_profiles")) == 2


@pytest.mark.slow
def test_no_worker_outlives_a_run(later_home):
    settings = later_home / "berka.toml"
    settings.write_text(settings.read_text().replace("workers = 1", "workers = 2"))
    assert materialise(later_home, None, job="promote") == ""
    assert current(later_home).startswith("0003")
    assert not [child for child in psutil.Process().children() if "LokyProcess" in " ".join(child.cmdline())]


@pytest.mark.slow
def test_a_run_that_is_forced_to_canceled_at_the_last_moment_publishes_nothing(home, extract):
    with background(BERKA, "run", extract, "--home", home) as run:
        wait_until((home / "releases/.staging").exists, "the release to be written", pause=0.002)
        os.kill(run.pid, signal.SIGSTOP)
        with dagster_instance(home) as instance:
            instance.report_run_canceled(dagster_runs(home)[-1])
        time.sleep(0.1)
        os.kill(run.pid, signal.SIGCONT)
        assert run.wait() != 0
    assert current(home) == "0001-1997-12-31"
