"""Shows dbt the home's history, as the schema `history` of a work database."""

from duckdb import DuckDBPyConnection

from orchestration import sql
from orchestration.errors import HomeError
from orchestration.home import Home
from orchestration.home.history import MONTHS, History
from orchestration.home.releases.ancestry import current_release

SUMMARY = """
create schema history;
create table history.summary (
    has_release boolean, has_sums boolean, text_ids varchar[],
    first_date date, last_date date, history_from date, is_whole boolean, is_cut boolean
)
"""


def attach_history(db: DuckDBPyConnection, home: Home, sql_digest: str, may_be_lost: bool) -> None:
    """With `may_be_lost`, a damaged history is left out instead of stopping the run."""
    release = current_release(home)
    history = History.of(release)
    row = {"has_release": release is not None, "text_ids": history.text_ids if history else []}
    db.execute(SUMMARY)
    if history and _is_intact(history, home, may_be_lost):
        row |= history.model_dump(include={"first_date", "last_date", "history_from", "is_whole", "is_cut"})
        row["has_sums"] = history.summed_by == sql_digest
        for table, files in history.files_by_table(home).items():
            if table == MONTHS and not row["has_sums"]:  # Other models may have summed other things.
                continue
            # DuckDB estimates a table's size by its first file, and a bank's first month is its smallest.
            db.execute(f"create view history.{sql.name(table)} as from {sql.parquet(*reversed(files))}")
    db.execute(f"insert into history.summary ({', '.join(row)}) values ({', '.join(f'${name}' for name in row)})", row)


def _is_intact(history: History, home: Home, may_be_lost: bool) -> bool:
    try:
        history.verify(home)
    except HomeError:
        if not may_be_lost:
            raise
        return False
    return True
