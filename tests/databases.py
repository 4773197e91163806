"""Real database servers for the tests, each on a free port of this machine with its data in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sa

from tests.support import background, berka, free_port, query, wait_until

PASSWORD = "s3cret p@ss/word"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def program(name):
    places = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))), "/usr/sbin", os.environ["PATH"]]
    found = shutil.which(name, path=os.pathsep.join(places))
    if not found and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    return found


@contextmanager
def postgres():
    """Yields the URL that a user would give, and an engine."""
    as_user, port = {"user": "postgres"} if os.geteuid() == 0 else {}, free_port()  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        Path(folder, "password").write_text(PASSWORD)
        setup = [program("initdb"), "-D", "data", "-U", "bank", "-A", "scram-sha-256", "--pwfile=password", "--no-sync"]
        subprocess.run(setup, cwd=folder, check=True, **as_user, **QUIET)
        options = ["-D", "data", "-p", port, "-h", "127.0.0.1", "-k", folder, "-F"]
        with background(program("postgres"), *options, cwd=folder, **as_user, **QUIET):
            url = f"postgresql://bank@127.0.0.1:{port}/postgres"
            yield url, _ready(url, "postgresql+psycopg")


@contextmanager
def mariadb():
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        common = ["--no-defaults", f"--datadir={folder}/data", *["--user=root"] * (os.geteuid() == 0)]
        subprocess.run([program("mariadb-install-db"), *common, "--skip-test-db"], check=True, **QUIET)
        Path(folder, "init.sql").write_text(
            f"create database bank;\ngrant all on *.* to bank@'127.0.0.1' identified by '{PASSWORD}';\n"
        )
        options = [f"--port={port}", "--bind-address=127.0.0.1", "--skip-name-resolve", f"--socket={folder}/socket"]
        with background(program("mariadbd"), *common, *options, f"--init-file={folder}/init.sql", **QUIET):
            url = f"mysql://bank@127.0.0.1:{port}/bank"
            yield url, _ready(url, "mysql+pymysql")


@contextmanager
def sqlite():
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/bank.db"
        engine = sa.create_engine(url, poolclass=sa.NullPool)
        with engine.connect() as db:
            db.exec_driver_sql("pragma journal_mode = wal")  # So that one may write while another reads.
        yield url, engine


def assert_exported_sql_is_exact(home):
    """On DuckDB and on PostgreSQL."""
    published = query(home, "select account_id, segment_id from customer_segments order by account_id")
    with postgres() as (_, engine):
        query(home, "from customer_behavior_features").to_sql("customer_behavior_features", engine, index=False)
        on_postgres = pd.read_sql(berka("export-sql", "--dialect", "postgres", home=home).ok(), engine)
    for found in (query(home, berka("export-sql", home=home).ok()), on_postgres):
        found = found.sort_values("account_id", ignore_index=True)
        pd.testing.assert_frame_equal(found.astype("Int64"), published.astype("Int64"))


def _ready(url, driver):
    engine = sa.create_engine(sa.make_url(url).set(drivername=driver, password=PASSWORD), poolclass=sa.NullPool)

    def answers():
        try:
            engine.connect().close()
        except sa.exc.OperationalError:
            return False
        return True

    wait_until(answers, "the database server", seconds=120)
    return engine
