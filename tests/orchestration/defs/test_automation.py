"""What the sensor and the schedule ask for, on a real Dagster instance but without the daemon."""

import json
import shutil
import time
from datetime import UTC, datetime
from hashlib import sha256
from types import SimpleNamespace

import dagster as dg
import pytest

from orchestration.config.settings import load_settings
from orchestration.definitions import build_definitions
from orchestration.defs import automation
from orchestration.defs.instance import marked_alive, open_instance
from orchestration.defs.resources import HomeResource
from orchestration.extracts.decisions import attempt_digest
from orchestration.extracts.extract import register
from orchestration.home import Home
from orchestration.home.fingerprint import Fingerprint
from orchestration.home.record import Record
from orchestration.home.releases.ancestry import current_release, next_number
from orchestration.home.releases.release import Release
from orchestration.home.releases.switch import switch_to
from tests.support import berka, current, new_home, releases, write_extract

AT_ONCE = "automation.settle_seconds = 0\n"


@pytest.fixture
def landing(tmp_path):
    home = Home(new_home(tmp_path / "home", AT_ONCE))
    home.create()
    return home


def tick(home, by_schedule=False, sensor="new_extracts"):
    """The partitions asked for, or else the reason."""
    definitions = build_definitions(home.path)
    with open_instance(home) as instance:
        repository = definitions.get_repository_def()
        if by_schedule:
            watcher = definitions.resolve_schedule_def("scheduled_sweep")
            context = dg.build_schedule_context(instance, datetime.now(UTC), repository_def=repository)
        else:
            watcher = definitions.resolve_sensor_def(sensor)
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
    fingerprint = Fingerprint.of(home, name, hashes, settings)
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
def test_waiting_extracts_go_oldest_first_by_their_data_not_their_names_or_first_published_at(landing, by_schedule):
    generate(landing, "a", "1998-06-30")
    shutil.make_archive(landing.landing / "b", "zip", folder := generate(landing, "b", "1997-01-31"))
    shutil.rmtree(folder)
    generate(landing, "c", "1995-12-31")
    assert tick(landing, by_schedule) == ["c", "b", "a"]


def test_ticks_share_the_reading_of_a_backlog_and_start_nothing_until_the_oldest_is_known(landing, monkeypatch):
    generate(landing, "a", "1996-12-31")
    generate(landing, "b", "1995-12-31")
    monkeypatch.setattr(automation, "READING_SECONDS", 0)
    assert "The next tick goes on" in tick(landing)
    with open_instance(landing) as instance:  # With no time to spare, each tick reads one of some twenty files.
        ticks = [list(automation.requests(HomeResource(path=str(landing.path)), instance, 0)) for _ in range(20)]
    started = [[each.partition_key for each in tick] for tick in ticks if isinstance(tick[0], dg.RunRequest)]
    assert started[0] == ["b", "a"]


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


def start_run(instance, **tags):
    return instance.add_run(dg.DagsterRun("publish_extract", tags=tags, status=dg.DagsterRunStatus.STARTED))


def leave_as_a_kill_does(home, run):
    (home.dagster / "running").mkdir(exist_ok=True)
    (home.dagster / "running" / run.run_id).touch()


def test_a_running_extract_is_left_alone_until_its_process_is_gone(landing):
    generate(landing, "a", "1995-12-31")
    with open_instance(landing) as instance:
        run = start_run(instance, **{"dagster/partition": "a"})
        with marked_alive(landing, run.run_id):
            assert tick(landing) == "a is queued or running."
        leave_as_a_kill_does(landing, run)
        assert tick(landing) == ["a"]
        assert instance.get_run_by_id(run.run_id).is_failure


def test_with_the_sensor_off_extracts_are_still_listed_and_only_our_killed_runs_fail(landing):
    new_home(landing.path, "automation.sensor = false")
    generate(landing, "a", "1995-12-31")
    upkeep = build_definitions(landing.path).resolve_sensor_def("upkeep")
    assert upkeep.default_status == dg.DefaultSensorStatus.RUNNING
    with open_instance(landing) as instance:
        killed, someone_elses = start_run(instance), start_run(instance)
        leave_as_a_kill_does(landing, killed)
        assert tick(landing, sensor="upkeep") == "This sensor starts no runs."
        assert instance.get_dynamic_partitions("extracts") == ["a"]
        assert instance.get_run_by_id(killed.run_id).is_failure
        assert not instance.get_run_by_id(someone_elses.run_id).is_finished


def test_after_each_crash_the_sensor_waits_four_times_as_long(landing, monkeypatch):
    def after(seconds):
        monkeypatch.setattr(automation, "time", SimpleNamespace(time=lambda: crashed + seconds, time_ns=time.time_ns))
        return tick(landing)

    generate(landing, "a", "1995-12-31")
    with open_instance(landing) as instance:
        (request,) = automation.requests(HomeResource(path=str(landing.path)), instance)
        for wait in (20, 80, 320):
            instance.report_run_failed(run := start_run(instance, **request.tags))
            crashed = instance.get_run_record_by_id(run.run_id).update_timestamp.timestamp()
            assert after(wait - 1) == "a was interrupted, and will be tried again."
            assert after(wait + 1) == ["a"]


def test_a_mistake_in_the_settings_does_not_take_the_uis_rollback_away(later_home):
    (later_home / "berka.toml").write_text("[modle")
    with open_instance(Home(later_home)) as instance:
        assert build_definitions(later_home).resolve_job_def("rollback").execute_in_process(instance=instance).success
    assert current(later_home) == "0001-1997-12-31"


def test_the_schedule_takes_its_time_from_the_settings_and_the_release_has_a_freshness_policy(landing):
    new_home(landing.path, "automation = { cron = '30 5 2 * *', timezone = 'Europe/Prague', fresh_days = 10 }")
    definitions = build_definitions(landing.path)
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
