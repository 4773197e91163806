"""Copies an extract's files, as text, to where dbt's sources expect them."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from orchestration import sql
from orchestration.config import package
from orchestration.config.settings import FILL_IN, Settings, TableSettings
from orchestration.config.tables import Table, described_tables
from orchestration.errors import DataError, UsageError
from orchestration.extracts.extract import from_key
from orchestration.extracts.find import Found, find_files
from orchestration.extracts.headers import Columns
from orchestration.extracts.source import Source
from orchestration.home import Home, work
from orchestration.readers.archives import File
from orchestration.readers.rows import is_typed, open_rows

SHEET_ROWS = 1_048_576
OTHER_ENCODING = f'encoding = {FILL_IN}  # such as "cp1250", "utf-16" or "latin-1"'


@dataclass(frozen=True)
class Loaded:
    """A row of `raw.files`."""

    table_name: str
    file_name: str | None
    row_count: int
    fills_a_sheet: bool
    date_order: str | None
    decimal_mark: str | None
    timezone: str | None


def load_source(home: Home, source: Source) -> list[Loaded]:
    """Into the extract's work folder, which is emptied first."""
    extract = from_key(home, source.key)
    found, folder = find_files(extract.path, source.settings), work.claim(home, source.key)
    if home.demo_marker.exists() and not found.is_synthetic:
        raise UsageError(f"{home.path} is the demo's home. Give real data a home of its own.")
    work.clear(folder)
    loaded = load_extract(found, source.settings, extract.cut, folder)
    (folder / work.LOADED).write_text(_loaded_mark(source, folder))
    return loaded


def is_loaded(folder: Path, source: Source) -> bool:
    """Whether a work folder holds these very files, read with these settings."""
    return (folder / work.LOADED).exists() and (folder / work.LOADED).read_text() == _loaded_mark(source, folder)


def _loaded_mark(source: Source, folder: Path) -> str:
    return package.digest(source.fingerprint.features_digest, folder)  # Bronze's views hold the folder's path.


def load_extract(found: Found, settings: Settings, cut: date | None, folder: Path) -> list[Loaded]:
    """Raises one `DataError` with the problems of all files."""
    (folder / "raw").mkdir(parents=True)
    problems, loaded = found.problems(), []
    for table in described_tables().values():
        files = found.files.get(table.name, [])
        try:
            file = files[0] if len(files) == 1 else None
            loaded.append(_copy(table, file, settings.table(table.name), folder / f"raw/{table.name}.parquet"))
        except DataError as error:
            problems.append(str(error))
    if problems:
        raise DataError("\n\n".join(problems))
    _describe(folder, loaded, settings, cut)
    return loaded


def read_table(table: Table, file: File, settings: TableSettings) -> Iterator[pa.Table]:
    """Batches with the described columns, under their usual names."""
    columns = Columns(file.name, table, settings)
    help_text = f"Save it as UTF-8, or name its encoding in berka.toml:\n[tables.{table.name}]\n{OTHER_ENCODING}"
    with open_rows(file, settings.encoding, columns.find_header, help_text) as rows:
        positions = columns.positions(rows.header)
        for batch in rows.batches:
            texts = [batch[positions[c]] if c in positions else pa.repeat("", len(batch)) for c in table.columns]
            yield pa.table([batch["source_row"], *texts], schema=_schema(table))


def _schema(table: Table) -> pa.Schema:
    return pa.schema({"source_row": pa.int64(), **dict.fromkeys(table.columns, pa.string())})


def _copy(table: Table, file: File | None, settings: TableSettings, target: Path) -> Loaded:
    count = last_row = 0
    # Parquet, because DuckDB stores text at half the speed. One batch is written while the next is read.
    with (
        pq.ParquetWriter(
            target, _schema(table), write_statistics=["source_row"], dictionary_pagesize_limit=65_536
        ) as writer,
        ThreadPoolExecutor(1) as background,
    ):
        writing: Future = background.submit(int)
        for batch in read_table(table, file, settings) if file else []:
            writing.result()
            writing = background.submit(writer.write_table, batch)
            count, last_row = count + len(batch), batch["source_row"][-1].as_py() if len(batch) else last_row
        writing.result()
    if file and not count:
        absent = f" If the bank has none, set absent = true under [tables.{table.name}] in berka.toml."
        raise DataError(f"{file.name} is empty below its header. Export it again.{'' if table.essential else absent}")
    # A title above the header takes the place of a data row in the sheet.
    fills_a_sheet = (count == SHEET_ROWS - 1 or last_row == SHEET_ROWS) and not settings.whole
    mark = settings.decimal_mark or ("." if file and is_typed(file) else None)
    return Loaded(
        table.name, file.name if file else None, count, fills_a_sheet, settings.date_order, mark, settings.timezone
    )


def _describe(folder: Path, loaded: list[Loaded], settings: Settings, cut: date | None) -> None:
    with sql.connect(folder / work.DATABASE) as db:
        db.execute("""
            begin;
            create schema raw;
            create table raw.files (
                table_name varchar, file_name varchar, row_count bigint, fills_a_sheet boolean,
                date_order varchar, decimal_mark varchar, timezone varchar
            );
            create table raw.own_codes (field varchar, code varchar, meaning varchar);
            create table raw.options (cut_date date, incomplete_share double, silent_share double, memory_bytes bigint);
        """)
        for table in loaded:
            source = sql.parquet(folder / f"raw/{table.table_name}.parquet")
            db.execute(f"create view raw.{sql.name(table.table_name)} as from {source}")
            db.execute("insert into raw.files values (?, ?, ?, ?, ?, ?, ?)", list(asdict(table).values()))
        for field, meanings in settings.codes.items():
            for code, meaning in meanings.items():
                db.execute("insert into raw.own_codes values (?, ?, ?)", [field, code, meaning])
        options = [
            cut,
            settings.checks.incomplete_share,
            settings.checks.silent_share,
            int(settings.resources.memory_limit),
        ]
        db.execute("insert into raw.options values (?, ?, ?, ?)", options)
        db.execute("commit")
