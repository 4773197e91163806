"""One consistent, read-only snapshot of a PostgreSQL, MySQL, MariaDB or SQLite database."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from orchestration.errors import HomeError, UsageError

PASSWORD = "BERKA_DB_PASSWORD"
BATCH_ROWS = 50_000
# For each kind of URL: SQLAlchemy's name for the driver, and the extra that installs it.
DRIVERS = {
    "postgresql": ("postgresql+psycopg", "postgres"),
    "postgres": ("postgresql+psycopg", "postgres"),
    "mysql": ("mysql+pymysql", "mysql"),
    "mariadb": ("mysql+pymysql", "mysql"),
}
BEGIN_SNAPSHOT = {
    "postgresql": ["set transaction isolation level repeatable read, read only"],
    "mysql": [
        "set session transaction isolation level repeatable read",
        "start transaction with consistent snapshot, read only",
    ],
    "sqlite": ["begin"],
}


@contextmanager
def snapshot(address: str) -> Iterator[sa.Connection]:
    """Whatever goes wrong in the database, also while rows are read, is raised as one sentence without the password."""
    engine = _engine(_parse(address))
    try:
        with engine.connect() as connection:
            for statement in BEGIN_SNAPSHOT[engine.dialect.name]:
                connection.exec_driver_sql(statement)
            yield connection
    except sa.exc.DBAPIError as error:
        said = " ".join(str(error.orig).split())
        said = said.replace(os.environ[PASSWORD], "***") if os.environ.get(PASSWORD) else said
        what = "The connection was lost" if error.connection_invalidated else "The database could not be read"
        raise HomeError(f"{what}, so no extract was written: {said}") from None
    finally:
        engine.dispose()


def read_rows(db: sa.Connection, query: sa.Select, table: str) -> Iterator[Sequence[sa.Row]]:
    """In batches. What the database or the driver says of a row can quote its values, so only the kind is passed on."""
    try:
        yield from db.execute(query, execution_options={"yield_per": BATCH_ROWS}).partitions()
    except (sa.exc.DBAPIError, UnicodeError) as error:
        if getattr(error, "connection_invalidated", False):
            raise
        raise HomeError(
            f"The rows of {table} could not be read ({type(getattr(error, 'orig', error)).__name__}), so no extract "
            "was written. A value may not fit its column's type or encoding. The database's own message is left out, "
            f"because it may quote a private value; select from {table} in a client of your own to see it."
        ) from None


def _parse(address: str) -> sa.URL:
    """No message repeats the address, which may have a password in it."""
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in (*DRIVERS, "sqlite"):
        raise UsageError(
            "A database's URL is postgresql://USER@HOST:PORT/NAME, mysql://USER@HOST:PORT/NAME or sqlite:///PATH."
        )
    if url.password is not None or any("pass" in key.lower() for key in url.query):
        raise UsageError(f"Take the password out of the URL, and put it in the environment variable {PASSWORD}.")
    return url


def _engine(url: sa.URL) -> sa.Engine:
    # The pool would log a lost connection, with a traceback.
    options: dict[str, Any] = {"poolclass": sa.NullPool, "pool_reset_on_return": None}
    if url.get_backend_name() == "sqlite":
        path = Path(url.database or "").expanduser().absolute()
        if not path.is_file():
            raise UsageError(f"There is no SQLite file {path}. An absolute path has four slashes: sqlite:////srv/x.db.")
        return sa.create_engine(
            "sqlite://", creator=lambda: sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True), **options
        )
    driver, extra = DRIVERS[url.get_backend_name()]
    try:
        return sa.create_engine(url.set(drivername=driver, password=os.environ.get(PASSWORD)), **options)
    except ImportError:
        raise UsageError(
            f'The driver for this database is not installed. Add it: uv pip install ".[{extra}]".'
        ) from None
