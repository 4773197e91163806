"""The guarantees, on real processes: open sessions, kills, a full disk and runs that start together."""

import os
import signal
import subprocess
import sys
import time

import duckdb
import psutil
import pytest

from tests.kills import assert_whole, kill_when
from tests.support import (
    BERKA,
    background,
    berka,
    berka_process,
    current,
    dagster_runs,
    only_root_can_write,
    query,
    releases,
    wait_until,
)

ANALYST = """
import sys, duckdb
db = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read-only")
for line in sys.stdin:
    print(db.execute(line).fetchall()[0][0], flush=True)
"""
MODEL = "select model_id from gold.release_info"


def ask(analyst, text):
    print(text, file=analyst.stdin, flush=True)
    return analyst.stdout.readline().strip()


@pytest.mark.parametrize(
    "mode", [pytest.param("read-write", marks=only_root_can_write), pytest.param("read-only", marks=pytest.mark.slow)]
)
def test_an_open_session_neither_blocks_a_release_nor_loses_anything(later_home, mode):
    old, pipes = current(later_home), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with background(sys.executable, "-c", ANALYST, later_home / "warehouse.duckdb", mode, **pipes) as analyst:
        model = ask(analyst, MODEL)
        if mode == "read-write":
            assert ask(analyst, "create table mine as from range(3)") == "3"
        with background(BERKA, "promote", "--home", later_home) as run:
            while run.poll() is None:
                assert "300" in berka("sql", "select count(*) from customer_segments", home=later_home).ok()
                time.sleep(0.5)
            assert run.returncode == 0
        assert ask(analyst, MODEL) == model != query(later_home, MODEL).model_id[0]
    if mode == "read-write":  # The session was killed, so its table is still in the log beside the old file.
        with duckdb.connect(later_home / f"releases/{old}/warehouse.duckdb") as db:
            assert db.sql("select count(*) from mine").fetchall() == [(3,)]


@pytest.mark.slow
def test_a_run_killed_at_any_stage_leaves_the_release_whole_and_no_process_behind(home, extract):
    before = current(home)
    for sign in (
        "work/bank/raw/trans-*",
        "work/bank/dbt/compiled",
        "work/bank/steps/accounts.pickle",
        "releases/.staging/warehouse.duckdb",
    ):
        survivors = kill_when(lambda sign=sign: any(home.glob(sign)), "run", extract, "--home", home)
        assert current(home) == before
        assert_whole(home)
        wait_until(lambda left=survivors: not any(map(is_running, left)), "the orphans to end", seconds=30)
    berka_process("run", extract, home=home).ok()
    assert len(releases(home)) == 2
    assert [run.status.value for run in dagster_runs(home)] == ["SUCCESS", *["FAILURE"] * 4, "SUCCESS"]


@pytest.mark.parametrize("count", [1, 2])
def test_starting_the_workers_imports_scikit_learn_in_no_thread_of_the_run(count):
    program = f"""
import sys, threading
from orchestration.config.settings import ResourceSettings
from orchestration.workers import start_workers

start_workers(ResourceSettings(workers={count}))
for thread in threading.enumerate():
    if thread.name.endswith("(start)"):
        thread.join()
print("sklearn" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def is_running(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.slow
@pytest.mark.parametrize("last_call", ["publication.write_next_release", "switch_to"])
def test_a_run_killed_just_before_or_after_the_switch_is_completed_by_the_next(home, extract, last_call):
    script = f"""
import os
from orchestration.defs.assets import publishing
from orchestration.cli.app import main
real = publishing.{last_call}
publishing.{last_call} = lambda *arguments: (real(*arguments), os.kill(os.getpid(), 9))
main()
"""
    assert subprocess.run([sys.executable, "-c", script, "run", extract, "--home", home]).returncode == -signal.SIGKILL
    assert_whole(home)
    assert current(home).startswith("0001" if last_call != "switch_to" else "0002")
    berka_process("run", extract, home=home).ok()
    assert current(home).endswith("1998-12-31")
    assert query(home, "from segment_history").as_of_date.nunique() == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("where", "for_good"), [("files.load_source", True), ("publishing.publication.write_release", False)]
)
def test_a_write_that_finds_no_space_leaves_the_release_whole_and_is_no_verdict(home, extract, where, for_good):
    """A limit on file size fails writes as a full disk does."""
    script = f"""
from resource import RLIM_INFINITY, RLIMIT_FSIZE, setrlimit
from orchestration.defs.assets import files
from orchestration.defs.assets import publishing
from orchestration.cli.app import main
def limited(*arguments, real={where}):
    setrlimit(RLIMIT_FSIZE, (50_000, RLIM_INFINITY))
    try:
        return real(*arguments)
    finally:
        setrlimit(RLIMIT_FSIZE, (50_000 if {for_good} else RLIM_INFINITY, RLIM_INFINITY))
{where} = limited
main()
"""
    (home / "extracts/next").symlink_to(extract)
    done = subprocess.run([sys.executable, "-c", script, "run", "--home", home], capture_output=True, text=True)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert ("Check free space" if for_good else "File too large") in done.stderr
    assert {path.name for path in (home / "releases").iterdir()} == {current(home), "withdrawn"}
    assert_whole(home)
    berka_process("run", home=home).ok()
    assert len(releases(home)) == 2


@pytest.mark.slow
def test_two_first_runs_started_at_once_take_turns(empty_home, extract):
    with (
        background(BERKA, "run", extract, "--home", empty_home) as one,
        background(BERKA, "run", extract, "--as-of", "1997-12-31", "--home", empty_home) as other,
    ):
        assert (one.wait(), other.wait()) == (0, 0)
    assert_whole(empty_home)
    history = query(empty_home, "from segment_history")
    assert (history.as_of_date.nunique(), history.model_id.nunique()) == (2, 1)
    assert current(empty_home) == "0002-1998-12-31"


@pytest.mark.slow
def test_a_run_opens_no_network_connection_in_any_of_its_processes(empty_home, extract, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(f"""
import sys
def note(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print(event, arguments, file=open({str(tmp_path / "network")!r}, "a"))
        raise OSError("no network")
sys.addaudithook(note)
print(*sys.orig_argv, file=open({str(tmp_path / "watched")!r}, "a"))
""")
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    berka_process("run", extract, home=empty_home, env=environment).ok()
    assert (tmp_path / "watched").read_text().count("orchestration.warehouse.process") == 2, (
        "both dbt parse and dbt build"
    )
    assert not (tmp_path / "network").exists()
