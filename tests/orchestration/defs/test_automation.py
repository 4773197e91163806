"""What the sensor and the schedule ask for, on a real Dagster instance but without the daemon."""

import json
import shutil
from datetime import UTC, datetime
from hashlib import sha256

import dagster as dg
import pytest

from orchestration.config.settings import load_settings
from orchestration.defs import pipeline
from orchestration.defs.instance import PROCESS_TAG, open_instance
from orchestration.extracts.decisions import attempt_digest
from orchestration.extracts.extract import register
from orchestration.home import Home
from orchestration.home.fingerprint import Fingerprint
from orchestration.home.record import Record
from orchestration.home.releases.lineage import current_release, next_number
from orchestration.home.releases.release import Release
from orchestration.home.releases.switch import switch_to
from tests.support import berka, new_home, releases, write_extract

AT_ONCE = "automation.settle_seconds = 0\n"


@pytest.fixture
def landing(tmp_path):
    home = Home(new_home(tmp_path / "home", AT_ONCE))
    home.create()
    return home


def tick(home, by_schedule=False):
    """The partitions asked for, or else the reason."""
    definitions = pipeline.build_definitions(home)
    with open_instance(home) as instance:
        repository = definitions.get_repository_def()
        if by_schedule:
            watcher = definitions.resolve_schedule_def("scheduled_sweep")
            context = dg.build_schedule_context(instance, datetime.now(UTC), repository_def=repository)
        else:
            watcher = definitions.resolve_sensor_def("new_extracts")
            context = dg.build_sensor_context(instance_ref=instance.get_ref(), repository_def=repository)
        # The context opens an instance of its own. Left to the garbage collector, it would upset later tests.
        with context:
            result = watcher.evaluate_tick(context)
    return [request.partition_key for request in result.run_requests or []] or result.skip_message


def generate(home, name, until):
    berka("generate", home.landing / name, "--accounts", 10, "--until", until, "--seed", sum(name.encode())).ok()
    return home.landing / name


def settle(home, name, outcome, release=""):
    """Leaves what a run with this outcome leaves, without the seconds that it takes."""
    settings = load_settings(home.settings_file)
    hashes = register(home, home.landing / name).hashes(Record(home), settings)
    fingerprint = Fingerprint.of(name, hashes, settings)
    if outcome in ("rejected", "failed"):
        Record(home).add(outcome, name, fingerprint.files, attempt_digest(fingerprint, hashes), release)
        return
    before, made = current_release(home), {"key": name, "hashes": hashes}
    folder = home.releases / f"{next_number(home):04d}-1995-12-31"
    folder.mkdir()
    (folder / "warehouse.duckdb").touch()
    manifest = {
        **{"format_version": 1, "release_id": folder.name, "previous": before and before.id, "model_id": "m"},
        **{"made_from": made, "extract": made, "history": {}, "checksums": {"warehouse.duckdb": sha256().hexdigest()}},
        "settings": settings.model_dump(mode="json", by_alias=True),
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))
    switch_to(home, Release(folder))
    if outcome == "rolled_back":
        berka("rollback", home=home.path).ok()


@pytest.mark.parametrize("by_schedule", [False, True])
def test_waiting_extracts_go_oldest_first_by_their_data_not_their_names_or_arrival(landing, by_schedule):
    generate(landing, "a", "1998-06-30")
    shutil.make_archive(landing.landing / "b", "zip", folder := generate(landing, "b", "1997-01-31"))
    shutil.rmtree(folder)
    generate(landing, "c", "1995-12-31")
    assert tick(landing, by_schedule) == ["c", "b", "a"]


def test_an_extract_waits_until_it_is_at_rest_and_complete_but_not_for_ever(landing):
    (generate(landing, "a", "1995-12-31") / "loan.asc").rename(landing.landing / "a/loan.asc.part")
    new_home(landing.path)
    assert tick(landing) == "a is still changing."
    new_home(landing.path, AT_ONCE)
    assert tick(landing) == "a still lacks loan."
    new_home(landing.path, AT_ONCE + "automation.incomplete_seconds = 0")
    assert tick(landing) == ["a"]


def test_only_new_content_or_a_chance_to_mend_a_rejection_starts_an_extract_again(landing):
    for outcome in ("published", "rejected", "rolled_back", "failed"):
        generate(landing, outcome, "1995-12-31")
        settle(landing, outcome, outcome)
    (landing.landing / "published/loan.asc").touch()
    (landing.landing / "published/notes.md").write_text("Not a table.")
    assert tick(landing) == ["failed"]
    shutil.rmtree(landing.landing / "failed")
    new_home(landing.path, AT_ONCE + "codes.purpose.NEW = 'other'")
    assert tick(landing) == ["rejected"]
    settle(landing, "rejected", "published")
    with (landing.landing / "rolled_back/loan.asc").open("a") as file:
        file.write("\n")
    assert tick(landing) == ["rolled_back"]


def test_a_rollback_holds_through_promotions_new_settings_and_renaming(landing):
    loans = generate(landing, "a", "1995-12-31") / "loan.asc"
    first, corrected = loans.read_bytes(), loans.read_bytes() + b"\n"
    # The third is as a promotion of the restored release.
    for content, outcome in ((first, "published"), (corrected, "rolled_back"), (first, "published")):
        loans.write_bytes(content)
        settle(landing, "a", outcome)
    loans.write_bytes(corrected)
    new_home(landing.path, AT_ONCE + "codes.purpose.NEW = 'other'")
    shutil.copytree(loans.parent, landing.landing / "a-copy")
    assert "Nothing new" in tick(landing)


def test_new_settings_rerun_the_current_extract_but_not_over_a_rollback(landing):
    for name in "ab":
        generate(landing, name, "1995-12-31")
        settle(landing, name, "published")
    new_home(landing.path, AT_ONCE + "codes.purpose.NEW = 'other'")
    assert tick(landing) == ["b"]
    berka("rollback", home=landing.path).ok()
    assert "Nothing new" in tick(landing)


def test_a_renamed_extract_is_not_new_but_a_restored_version_is(landing):
    loans = generate(landing, "a", "1995-12-31") / "loan.asc"
    for content in (original := loans.read_bytes(), original + b"\n"):
        loans.write_bytes(content)
        settle(landing, "a", "published")
    loans.parent.rename(landing.landing / "b")
    assert "Nothing new" in tick(landing)
    (landing.landing / "b").rename(loans.parent)
    loans.write_bytes(original)
    assert tick(landing) == ["a"]


def test_an_extract_that_failed_against_a_release_gets_another_try_once_that_is_undone(later_home):
    home = Home(new_home(later_home, AT_ONCE))
    for name, against in (("drifted", releases(later_home)[-1]), ("damaged", "")):
        generate(home, name, "1998-12-31")
        settle(home, name, "rejected", against)
    assert "Nothing new" in tick(home)
    berka("rollback", home=later_home).ok()
    assert tick(home) == ["drifted"]


def test_a_running_extract_is_left_alone_until_its_process_is_gone(landing):
    generate(landing, "a", "1995-12-31")
    with open_instance(landing) as instance:
        run = instance.add_run(
            dg.DagsterRun("publish_extract", tags={"dagster/partition": "a"}, status=dg.DagsterRunStatus.STARTED)
        )
        assert tick(landing) == "a is queued or running."
        instance.add_run_tags(run.run_id, {PROCESS_TAG: "elsewhere 1 0"})
        assert tick(landing) == ["a"]
        assert instance.get_run_by_id(run.run_id).is_failure


def test_the_schedule_takes_its_time_from_the_settings_and_the_release_has_a_freshness_policy(landing):
    new_home(landing.path, "automation = { cron = '30 5 2 * *', timezone = 'Europe/Prague', fresh_days = 10 }")
    definitions = pipeline.build_definitions(landing)
    schedule = definitions.resolve_schedule_def("scheduled_sweep")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("30 5 2 * *", "Europe/Prague")
    assert definitions.resolve_assets_def("release").get_asset_spec().freshness_policy.fail_window.days == 10


def test_two_extracts_of_one_name_stay_apart(landing, tmp_path):
    for place in ("x", "y"):
        (tmp_path / place / "export").mkdir(parents=True)
    names = [register(landing, tmp_path / place / "export").name for place in "xyx"]
    assert names[0] == names[2] == "export" != names[1]


@pytest.mark.slow
def test_a_bare_run_takes_every_new_extract_and_a_bad_one_fails_once_and_holds_up_none(home, tables):
    write_extract(tables, home / "extracts/good")
    (write_extract(tables, home / "extracts/bad") / "trans.asc").write_text("")
    assert "1 of 2 extracts failed: bad" in berka("run", home=home).failed()
    assert len(releases(home)) == 2
    assert "trans.asc is empty" in berka("status", home=home).ok()
    berka("rollback", home=home).ok()
    assert "Nothing to do" in berka("run", home=home).ok()
    berka("run", "good", home=home).ok()
    assert len(releases(home)) == 3
