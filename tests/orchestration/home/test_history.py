"""The history's files: shared, private, verified, and removed only when no release needs them."""

import json

import pytest

from tests.feeds import assert_same_results, land, period
from tests.kills import assert_whole
from tests.support import berka, contents, current, dagster_runs, query, releases


def rests_on(home, release):
    parts = json.loads((home / "releases" / release / "manifest.json").read_text())["rests_on"]["parts"]
    return {name for part in parts.values() for name in part["files"]}


def test_releases_share_the_months_and_dates_that_they_have_in_common(twice_published):
    first, second = (rests_on(twice_published, release) for release in releases(twice_published))
    assert first | second == {file.name for file in (twice_published / "history").iterdir()}
    assert sorted(name[:14] for name in second - first if name.startswith("ledger")) == [
        f"ledger-1998-{month:02}" for month in range(1, 13)
    ]
    then, now = twice_published.glob("releases/*/segment_history.parquet/1997-12-31.parquet")
    assert then.samefile(now)


def test_only_the_owner_can_read_the_history(twice_published):
    assert (twice_published / "history").stat().st_mode & 0o777 == 0o700
    assert {file.stat().st_mode & 0o777 for file in (twice_published / "history").iterdir()} == {0o400}


def test_prune_keeps_what_the_remaining_releases_need_and_what_is_not_its_own(later_home, extract):
    first, second = releases(later_home)
    needed, history = rests_on(later_home, second), query(later_home, "from segment_history")
    (later_home / "history/mine.parquet").write_text("mine")
    (later_home / "releases" / first / "notes.txt").write_text("mine")
    assert "Removed 0 release" in berka("prune", "--keep", 2, home=later_home).ok()
    assert len(dagster_runs(later_home)) == 2
    assert "Removed 1 release" in berka("prune", "--keep", 1, home=later_home).ok()
    assert releases(later_home) == [second]
    assert {file.name for file in (later_home / "history").iterdir()} == needed | {"mine.parquet"}
    assert set(contents(later_home / "releases/pruned")) == {f"{first}/manifest.json", f"{first}/notes.txt"}
    (run,) = dagster_runs(later_home)
    assert {file.stem for file in later_home.glob("dagster/history/runs/*-*.db")} == {run.run_id}
    assert_whole(later_home)
    assert query(later_home, "from segment_history").equals(history)
    assert "nothing to return to" in berka("rollback", home=later_home).failed(2)
    assert first not in berka("status", home=later_home).ok()


@pytest.mark.slow
def test_after_a_prune_old_extracts_stay_done_and_the_next_period_continues(home, twice_published, tables):
    land(home, "spring", period(tables, "980101", "980331"))
    land(home, "summer", period(tables, "980401", "980831"))
    berka("run", home=home).ok()
    berka("prune", "--keep", 1, home=home).ok()
    (home / "record.sqlite").unlink()
    (home / "berka.toml").write_text((home / "berka.toml").read_text() + "drift.warn = 0.11")
    land(home, "winter", period(tables, "980901"))
    berka("run", home=home).ok()
    assert [name[5:] for name in releases(home)] == ["1998-08-31", "1998-08-31", "1998-12-31"]
    assert_same_results(home, twice_published)


@pytest.mark.slow
def test_a_damaged_history_stops_every_run_until_it_is_restored_or_given_up(home, twice_published, tables, extract):
    (file,) = (home / "history").glob("ledger-1995-03-*")
    file.unlink()
    file.write_bytes(b"damaged")
    message = berka("run", land(home, "1998", period(tables, "980101")), home=home).failed()
    assert f"{file.name} is missing or has changed" in message
    assert current(home) == "0001-1997-12-31"
    berka("run", extract, "--accept-changes", home=home).ok()
    berka("run", land(home, "again", period(tables, "981101")), home=home).ok()
    assert_same_results(home, twice_published)
