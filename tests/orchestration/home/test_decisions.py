"""A home remembers what was published and rolled back, through renames, copies, damage and interruptions."""

import shutil
import signal
import subprocess

import pytest
from filelock import FileLock

from tests.support import BERKA, background, berka, current, new_home, query, releases, wait_until

FIRST, SECOND = "0001-1997-12-31", "0002-1998-12-31"


@pytest.fixture(scope="session")
def _landed(once, published, extract):
    def make(home):
        shutil.copytree(published, home, symlinks=True)
        shutil.make_archive(home / "extracts/dec", "zip", extract)
        berka("run", home=home).ok()

    return once("landed", make)


@pytest.fixture
def landed(_landed, tmp_path):
    """A home whose second release was made from extracts/dec.zip."""
    return shutil.copytree(_landed, tmp_path / "home", symlinks=True)


def assert_nothing_is_due(home, release):
    assert "Nothing to do" in berka("run", home=home).ok()
    assert current(home) == release


def damage(path, content=b"damaged"):
    saved = path.read_bytes()
    path.unlink()
    path.write_bytes(content)
    return saved


@pytest.mark.parametrize("change", ["renamed", "unpacked", "gzipped", "record deleted", "table declared absent"])
def test_a_rolled_back_extract_stays_rolled_back(landed, change):
    berka("rollback", home=landed).ok()
    archive = landed / "extracts/dec.zip"
    if change == "renamed":
        archive.rename(archive.with_name("dec-BAD.zip"))
    elif change == "unpacked":
        shutil.unpack_archive(archive, landed / "extracts/to-inspect")
    elif change == "gzipped":
        shutil.unpack_archive(archive, landed / "extracts/kept")
        subprocess.run(["gzip", "--recursive", landed / "extracts/kept"], check=True)
    elif change == "record deleted":
        (landed / "record.sqlite").unlink()
    else:
        new_home(landed, "tables.district.absent = true")
    assert_nothing_is_due(landed, FIRST)
    assert "rolled back" in berka("status", home=landed).ok()


@pytest.mark.slow
def test_new_settings_do_not_publish_over_a_rollback(landed, extract):
    corrected = shutil.copytree(extract, landed / "extracts/corrected")
    with (corrected / "loan.asc").open("a") as file:
        file.write("\n")
    berka("run", corrected, home=new_home(landed, "names.pension.name = 'Retired'")).ok()
    berka("rollback", home=landed).ok()
    assert_nothing_is_due(landed, SECOND)


def test_a_copy_without_its_links_keeps_its_model_its_history_and_its_rollback(landed):
    berka("promote", home=landed).ok()
    berka("rollback", home=landed).ok()
    history = query(landed, "from segment_history")
    for name in ("current", "warehouse.duckdb", "record.sqlite"):
        (landed / name).unlink()
    assert f"Release {SECOND}" in berka("status", home=landed).ok()
    assert_nothing_is_due(landed, SECOND)
    assert query(landed, "from segment_history").equals(history)


def test_a_rollback_that_waited_for_a_run_does_not_undo_a_release_that_the_user_never_saw(landed):
    berka("promote", home=landed).ok()
    newest = current(landed)
    (landed / "current").unlink()
    (landed / "current").symlink_to(f"releases/{SECOND}")
    with (
        FileLock(landed / ".lock") as lock,
        background(BERKA, "rollback", "--home", landed, stderr=subprocess.PIPE) as waiting,
    ):
        assert b"Waiting" in waiting.stderr.readline()
        (landed / "current").unlink()  # As the run that holds the lock does when it publishes.
        (landed / "current").symlink_to(f"releases/{newest}")
        lock.release()
        assert waiting.wait() == 1
        assert f"{newest} became current" in waiting.stderr.read().decode()
    assert current(landed) == newest


@pytest.mark.parametrize("name", ["segment_profiles.parquet", "models/model.json", "report.html", "manifest.json"])
def test_a_rollback_does_not_switch_to_a_damaged_release(landed, name):
    (landed / "releases" / FIRST / name).unlink()
    assert name in berka("rollback", home=landed).failed()
    assert current(landed) == SECOND
    assert "rolled back" not in berka("status", home=landed).ok()


def test_a_rollback_can_pass_over_a_damaged_release(landed):
    berka("promote", home=landed).ok()
    (landed / "releases" / SECOND / "report.html").unlink()
    assert "--to" in berka("rollback", home=landed).failed()
    berka("rollback", "--to", 1, home=landed).ok()
    assert_nothing_is_due(landed, FIRST)
    assert "not before the current" in berka("rollback", "--to", 3, home=landed).failed(2)


@pytest.mark.parametrize("content", [b"{ cut off", b"{}", None])
def test_a_rollback_leaves_a_damaged_release_whatever_the_settings_say(landed, content):
    if content:
        damage(landed / "current/manifest.json", content)
    else:
        shutil.rmtree(landed / "releases" / SECOND)
    (landed / "berka.toml").write_text("[modle")
    berka("rollback", home=landed).ok()
    assert current(landed) == FIRST
    assert f"Release {FIRST}" in berka("status", home=landed).ok()


@pytest.mark.slow
def test_a_damaged_release_is_no_verdict_on_the_next_extract(home, extract):
    shutil.copytree(extract, home / "extracts/dec")
    saved = damage(home / "current/segment_history.parquet/1997-12-31.parquet")
    assert "segment_history.parquet" in berka("run", home=home).failed()
    (home / "current/segment_history.parquet/1997-12-31.parquet").write_bytes(saved)
    berka("run", home=home).ok()
    assert current(home) == SECOND


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_an_interrupted_bare_run_starts_no_other_extract(home, extract, stop):
    berka("generate", home / "extracts/june", "--accounts", 300, "--seed", 1, "--until", "1998-06-30").ok()
    shutil.copytree(extract, home / "extracts/dec")
    with background(
        BERKA, "run", "--home", home, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as run:
        wait_until((home / "work/june/dbt/compiled").exists, "dbt to start", pause=0.02)
        run.send_signal(stop)
        assert run.wait() != 0
    assert releases(home) == [FIRST]
    assert not (home / "work/dec").exists()
