"""Writes an extract into the landing area from a database."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa
from filelock import FileLock

from orchestration.config.settings import Settings, load_settings
from orchestration.config.tables import Table, described_tables
from orchestration.errors import DataError, UsageError
from orchestration.extracts.database import read_rows, snapshot
from orchestration.extracts.days import last_transaction_date
from orchestration.extracts.extract import Extract, as_of_date, safe_name
from orchestration.extracts.find import Part, is_litter
from orchestration.extracts.headers import Columns
from orchestration.extracts.landing import landed, scan
from orchestration.extracts.selection import from_day, relation_of
from orchestration.home import Home
from orchestration.home.history import History
from orchestration.home.record import Record
from orchestration.home.releases.ancestry import current_release
from orchestration.readers.heads import Head, Header


@dataclass(frozen=True)
class Pulled:
    folder: Path | None
    """None if the database has nothing new."""
    transactions: int
    since: date | None
    same_as: Path | None = None

    def __str__(self) -> str:
        if self.same_as:
            return (
                f"Nothing to pull: the database has what {self.same_as} has. If that was rolled back or rejected, "
                "correct the database, or run that extract by name."
            )
        if self.folder is None:
            return "Nothing to pull: the database has no transaction later than those that the home has."
        return (
            f"Wrote {self.folder}, with {self.transactions:,} transactions{f' from {self.since}' * bool(self.since)}."
        )


def pull(
    home: Home, url: str | None, name: str | None = None, whole: bool = False, on_step: Callable[[str], object] = str
) -> Pulled:
    """The folder appears only when it is complete."""
    settings = load_settings(home.settings_file)
    if not (url := url or settings.pull.url):
        raise UsageError("Name the database: berka pull URL, or url under [pull] in berka.toml.")
    draft = home.landing / ".berka-pull"
    with FileLock(home.path / ".pull.lock", mode=0o600):
        _check_name(home, name)
        known = None if whole else _last_known_day(home, settings)
        since = known - timedelta(settings.pull.overlap_days - 1) if known else None
        shutil.rmtree(draft, ignore_errors=True)  # What a killed pull left.
        draft.mkdir(mode=0o700)
        try:
            with snapshot(url) as db:
                rows = {
                    table.name: _copy(db, table, settings, since, _part(draft, table, settings), on_step)
                    for table in described_tables().values()
                    if not settings.table(table.name).absent
                }
            last = last_transaction_date([_part(draft, described_tables()["trans"], settings)], settings)
            if known and (not rows["trans"] or (last and last <= known)):
                return Pulled(None, 0, since)
            if not name and (same := _same_extract(home, draft, settings)):
                return Pulled(None, 0, since, same)
            return Pulled(draft.rename(home.landing / (name or _free_name(home, last))), rows["trans"], since)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _same_extract(home: Home, draft: Path, settings: Settings) -> Path | None:
    def content(path: Path) -> list[str]:
        return sorted(Extract(path.name, path).hashes(Record(home), settings).values())

    pulled = content(draft)
    return next((path for path in landed(home) if content(path) == pulled), None)


def _check_name(home: Home, name: str | None) -> None:
    if name is not None and (name != safe_name(name) or is_litter(name)):
        raise UsageError(f"{name!r} cannot name an extract. Use letters, digits and hyphens.")
    if name and (home.landing / name).exists():
        raise UsageError(f"{home.landing / name} exists. Choose another --name.")


def _free_name(home: Home, last: date | None) -> str:
    names = (f"pull-{last or 'undated'}{f'-{number}' * (number > 1)}" for number in count(1))
    return next(name for name in names if not (home.landing / name).exists())


def _last_known_day(home: Home, settings: Settings) -> date | None:
    """Of the history and the extracts that wait to be run. So what a rollback or a rejection has lost comes again."""
    history = History.of(current_release(home))
    waiting = [as_of_date(extract, Record(home), settings) for extract, _ in scan(home, settings, patient=False).due]
    return max(
        [*map(date.fromisoformat, filter(None, waiting)), *([history.last_date] if history else [])], default=None
    )


def _part(folder: Path, table: Table, settings: Settings) -> Part:
    """Under a name by which a run finds it."""
    own = settings.table(table.name).file  # It may end in .csv, so it becomes a folder's name.
    name = f"{Path(own.replace('*', '1')).name}/{table.name}.parquet" if own else f"{table.name}.parquet"
    return Part(name, folder / name)


def _copy(
    db: sa.Connection,
    table: Table,
    settings: Settings,
    since: date | None,
    part: Part,
    on_step: Callable[[str], object],
) -> int:
    """As text, which a run then reads like any file. Columns that berka does not use never leave the database."""
    relation, own = relation_of(db, table, settings), settings.table(table.name)
    names = list(db.execute(sa.select(sa.text("*")).select_from(relation).limit(0)).keys())
    columns = Columns(Part(f"The database's {table.name}", part.file), table, own)
    try:
        positions = columns.positions(columns.find_header([Head("", [Header(names, "", 0)])]))
    except DataError as error:
        raise UsageError(str(error)) from None
    headers = [names[position] for position in positions.values()]
    query: sa.Select = sa.select(*map(sa.column, headers)).select_from(relation)
    if since and table.name == "trans":
        query = query.where(from_day(db, relation, names[positions["date"]], since, own))
    schema, copied = pa.schema(dict.fromkeys(headers, pa.string())), 0
    assert isinstance(part.file, Path)
    part.file.parent.mkdir(exist_ok=True)
    with part.file.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        for rows in read_rows(db, query, table.name):
            texts = [[None if value is None else str(value) for value in column] for column in zip(*rows, strict=True)]
            writer.write_table(pa.table(texts, schema=schema))
            copied += len(rows)
            on_step(f"{table.name}, {copied:,} rows")
    return copied
