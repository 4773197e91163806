"""Copies an extract's files, as text, to where dbt's sources expect them."""

import uuid
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import astuple, dataclass
from datetime import date
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from orchestration import sql
from orchestration.config import package
from orchestration.config.settings import FILL_IN, Settings, TableSettings
from orchestration.config.tables import Table, dbt_vars, described_tables
from orchestration.errors import DataError, UsageError
from orchestration.extracts.extract import from_key
from orchestration.extracts.find import Found, Part, find_files
from orchestration.extracts.headers import Columns
from orchestration.extracts.source import Source
from orchestration.extracts.stored import attach_history
from orchestration.home import Home, work
from orchestration.readers.rows import is_typed, open_rows
from orchestration.workers import run_on_cluster

SHEET_ROWS = 1_048_576
ROWS_PER_PART: int = dbt_vars()["rows_per_part"]
OTHER_ENCODING = f'encoding = {FILL_IN}  # such as "cp1250", "utf-16" or "latin-1"'


@dataclass(frozen=True)
class Loaded:
    """A row of `raw.parts`, and where the rows are."""

    table_name: str
    part: int
    file_name: str
    row_count: int
    fills_a_sheet: bool
    copy_name: str
    """Of its Parquet file in the folder `raw`."""


def load_source(home: Home, source: Source, accept_changes: bool, scheduler: str) -> list[Loaded]:
    """Into the extract's work folder, which is emptied first."""
    extract = from_key(home, source.key)
    found, folder = find_files(extract.path, source.settings), work.claim(home, source.key)
    if home.demo_marker.exists() and not found.is_synthetic:
        raise UsageError(f"{home.path} is the demo's home. Give real data a home of its own.")
    work.clear(folder)
    loaded = load_extract(found, source.settings, extract.as_of, folder, scheduler)
    with sql.connect(folder / work.DATABASE) as db:
        attach_history(db, home, source.fingerprint.sql, may_be_lost=accept_changes)
        db.execute("update raw.options set history_from = coalesce(?, history_from)", [source.history_from])
    (folder / work.LOADED).write_text(_loaded_mark(source, folder))
    return loaded


def is_loaded(folder: Path, source: Source) -> bool:
    """Whether a work folder holds these very files, read with these settings."""
    return (folder / work.LOADED).exists() and (folder / work.LOADED).read_text() == _loaded_mark(source, folder)


def _loaded_mark(source: Source, folder: Path) -> str:
    return package.digest(source.features_version, folder)  # Bronze's views hold the folder's path.


def load_extract(
    found: Found, settings: Settings, as_of: date | None, folder: Path, scheduler: str = ""
) -> list[Loaded]:
    """Raises one `DataError` with the problems of all files."""
    (folder / "raw").mkdir(parents=True)
    problems, loaded = found.problems(), []
    for table in described_tables().values():
        parts = [] if table.name in found.rivals else found.parts.get(table.name, [])
        try:
            loaded += _copy(table, parts, settings.table(table.name), folder / "raw", scheduler)
        except DataError as error:
            problems.append(str(error))
    if problems:
        raise DataError("\n\n".join(problems))
    _describe(folder, found, loaded, settings, as_of)
    return loaded


def read_part(table: Table, part: Part, settings: TableSettings, offset: int = 0) -> Iterator[pa.Table]:
    """Batches with the described columns, under their usual names."""
    columns = Columns(part, table, settings)
    help_text = f"Save it as UTF-8, or name its encoding in berka.toml:\n[tables.{table.name}]\n{OTHER_ENCODING}"
    with open_rows(part.file, part.name, settings.encoding, columns.find_header, help_text) as rows:
        positions = columns.positions(rows.header)
        for batch in rows.batches:
            texts = [
                batch[positions[c]] if c in positions else pa.repeat(columns.constants.get(c, ""), len(batch))
                for c in table.columns
            ]
            yield pa.table([pc.add(batch["source_row"], offset), *texts], schema=_schema(table))


def _schema(table: Table) -> pa.Schema:
    return pa.schema({"source_row": pa.int64(), **dict.fromkeys(table.columns, pa.string())})


def _copy(table: Table, parts: list[Part], settings: TableSettings, folder: Path, scheduler: str) -> list[Loaded]:
    tasks = [partial(_copy_part, table, part, number, settings, folder) for number, part in enumerate(parts)]
    # A member of a zip is open in this process only.
    is_for_workers = scheduler and len(parts) > 1 and all(isinstance(part.file, Path) for part in parts)
    loaded = []
    for result in run_on_cluster(scheduler, tasks) if is_for_workers else (task() for task in tasks):
        if isinstance(result, DataError):
            raise result
        loaded.append(result)
    if parts and not any(part.row_count for part in loaded):
        absent = f" If the bank has none, set absent = true under [tables.{table.name}] in berka.toml."
        raise DataError(
            f"{parts[0].name} is empty below its header. Export it again.{'' if table.essential else absent}"
        )
    return loaded


def _copy_part(table: Table, part: Part, number: int, settings: TableSettings, folder: Path) -> Loaded | DataError:
    """An error is returned, so that the first part's is reported whichever worker is the fastest."""
    # A new name for each attempt, because a worker that was given up for dead may still be writing.
    target = folder / f"{table.name}-{number}-{uuid.uuid4().hex[:8]}.parquet"
    try:
        count, last_row = _write(read_part(table, part, settings, number * ROWS_PER_PART), _schema(table), target)
    except DataError as error:
        return error
    # A title above the header takes the place of a data row in the sheet.
    fills_a_sheet = (count == SHEET_ROWS - 1 or last_row % ROWS_PER_PART == SHEET_ROWS) and not settings.whole
    return Loaded(table.name, number, part.name, count, fills_a_sheet, target.name)


def _write(batches: Iterator[pa.Table], schema: pa.Schema, target: Path) -> tuple[int, int]:
    """Returns the number of rows, and the last one's `source_row`."""
    count = last_row = 0
    # Parquet, because DuckDB stores text at half the speed. One batch is written while the next is read.
    with (
        pq.ParquetWriter(target, schema, write_statistics=["source_row"], dictionary_pagesize_limit=65_536) as writer,
        ThreadPoolExecutor(1) as background,
    ):
        writing: Future = background.submit(int)
        for batch in filter(len, batches):
            writing.result()
            writing = background.submit(writer.write_table, batch)
            count, last_row = count + len(batch), batch["source_row"][-1].as_py()
        writing.result()
    return count, last_row


def _copies(folder: Path, table: Table, loaded: list[Loaded]) -> str:
    """What the table's view selects from. One that is absent has its columns and no rows."""
    if files := [folder / "raw" / part.copy_name for part in loaded if part.table_name == table.name]:
        return sql.parquet(*files)
    texts = ", ".join(f"null::varchar as {sql.name(column)}" for column in table.columns)
    return f"(select null::bigint as source_row, {texts} limit 0)"


def _describe(folder: Path, found: Found, loaded: list[Loaded], settings: Settings, as_of: date | None) -> None:
    with sql.connect(folder / work.DATABASE) as db:
        db.execute("""
            begin;
            create schema raw;
            create table raw.files (
                table_name varchar, file_name varchar, date_order varchar, decimal_mark varchar, timezone varchar
            );
            create table raw.parts (
                table_name varchar, part int, file_name varchar, row_count bigint, fills_a_sheet boolean
            );
            create table raw.own_codes (field varchar, code varchar, meaning varchar);
            create table raw.options (
                cut_date date, history_from date, window_months int, dormant_months int,
                incomplete_share double, silent_share double, memory_bytes bigint, scheduler varchar
            );
        """)
        db.executemany("insert into raw.parts values (?, ?, ?, ?, ?)", [astuple(part)[:-1] for part in loaded])
        for name, table in described_tables().items():
            parts, own = found.parts.get(name, []), settings.table(name)
            file_name = f"{name} ({len(parts)} parts)" if len(parts) > 1 else parts[0].name if parts else None
            mark = own.decimal_mark or ("." if all(is_typed(part.file) for part in parts) else None)
            db.execute(f"create view raw.{sql.name(name)} as from {_copies(folder, table, loaded)}")
            db.execute(
                "insert into raw.files values (?, ?, ?, ?, ?)", [name, file_name, own.date_order, mark, own.timezone]
            )
        for field, meanings in settings.codes.items():
            for code, meaning in meanings.items():
                db.execute("insert into raw.own_codes values (?, ?, ?)", [field, code, meaning])
        options = [
            as_of,
            settings.input.history_from,
            settings.model.window_months,
            settings.model.dormant_months,
            settings.checks.incomplete_share,
            settings.checks.silent_share,
            int(settings.resources.memory_limit),
        ]
        db.execute("insert into raw.options values (?, ?, ?, ?, ?, ?, ?, null)", options)
        db.execute("commit")
