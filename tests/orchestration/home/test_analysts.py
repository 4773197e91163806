"""Nothing that an analyst does in one release shows in another. The clients are real DuckDB 1.x installations."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support import background, berka, install, only_root_can_write, query

pytestmark = pytest.mark.slow

CLIENT = """
import sys, duckdb
db = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read-only")
for line in sys.stdin:
    try:
        print(db.execute(line).fetchall()[0][0], flush=True)
    except duckdb.Error:
        print("refused", flush=True)
db.close()
"""
COUNT = "select count(*) from gold.customer_segments"
DELETE = "delete from gold.customer_segments where account_id <= 26"


@pytest.fixture(scope="session", params=["1.1.3", "1.4.1"])
def python(request, once):
    def client(path):
        # These versions have no wheels for 3.14. uv finds an older Python, or downloads one.
        install(path, f"duckdb=={request.param}", python=">=3.9,<3.14")

    return once(f"duckdb-{request.param}", client) / "bin/python"


@contextmanager
def session(python, path, mode, killed=False):
    def ask(text):
        print(text, file=client.stdin, flush=True)
        return client.stdout.readline().strip()

    with background(
        python, "-c", CLIENT, path, mode, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as client:
        assert ask("select 1") == "1"
        yield ask
        if not killed:
            client.communicate()


def assert_every_client_sees_all_accounts(python, home):
    for client, mode in ((python, "read-only"), (python, "read-write"), (sys.executable, "read-only")):
        for path in ("warehouse.duckdb", "current/warehouse.duckdb"):
            with session(client, home / path, mode) as ask:
                assert ask(COUNT) == "300"


def test_an_old_client_reads_every_table_by_the_documented_path(python, twice_published):
    with session(python, twice_published / "warehouse.duckdb", "read-only") as ask:
        for file in twice_published.glob("current/*.parquet"):
            assert int(ask(f"select count(*) from {file.stem}")) == len(query(twice_published, f"from {file.stem}"))


def test_no_file_of_a_release_is_writable(twice_published):
    assert not [
        path for path in twice_published.glob("releases/0*/**/*") if path.is_file() and path.stat().st_mode & 0o222
    ]


@only_root_can_write
def test_rows_deleted_by_a_session_that_was_killed_are_missing_from_no_later_release(python, later_home):
    with session(python, later_home / "warehouse.duckdb", "read-write", killed=True) as ask:
        assert ask(DELETE) == "26"
    berka("promote", home=later_home).ok()
    assert_every_client_sees_all_accounts(python, later_home)


@only_root_can_write
@pytest.mark.parametrize("path", ["warehouse.duckdb", "current/warehouse.duckdb"])
def test_a_session_that_outlives_its_release_cannot_write_into_the_next(python, later_home, path):
    with session(python, later_home / path, "read-write", killed=True) as ask:
        berka("promote", home=later_home).ok()
        ask(DELETE)
    assert_every_client_sees_all_accounts(python, later_home)


@only_root_can_write
def test_a_rollback_returns_to_what_was_published_and_not_to_what_an_analyst_made_of_it(python, later_home):
    with session(python, later_home / "warehouse.duckdb", "read-write") as ask:
        assert ask(DELETE) == "26"
    berka("promote", home=later_home).ok()
    berka("rollback", home=later_home).ok()
    assert_every_client_sees_all_accounts(python, later_home)
