"""Reads a file of any supported format as batches of text, each row with its number in the file."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from orchestration.errors import DataError, UsageError
from orchestration.extracts.find import File, open_zip
from orchestration.readers.delimited import MAX_LINE, Header, Lines, numbered, read_delimited

DELIMITERS = "\t;|,"
HEAD_LINES = 100


@dataclass(frozen=True)
class Head:
    """The first rows of a file, split at one delimiter."""

    delimiter: str
    rows: list[list[str]]
    ends: list[int] = field(default_factory=list)
    """The number of lines up to the end of each row."""

    def header(self, row: int) -> Header:
        return Header(self.rows[row], self.delimiter, self.ends[row])


FindHeader = Callable[[list[Head]], Header]


@dataclass(frozen=True)
class Rows:
    header: Header
    batches: Iterator[pa.Table]
    """Text columns in the header's order, and then `source_row`. Empty rows are left out."""


@contextmanager
def open_rows(file: File, encoding: str, find_header: FindHeader, encoding_help: str) -> Iterator[Rows]:
    """Whatever goes wrong, also while the batches are read, becomes a `DataError` that names the file."""
    name = file.name
    try:
        with file.open("rb") as stream:
            yield _open(file, stream, encoding, find_header)
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise UsageError(f"There is no encoding {encoding!r}.") from None
    except UnicodeError:
        raise DataError(f"{name} is not {encoding.removesuffix('-sig')} text. {encoding_help}") from None
    except PermissionError:
        raise DataError(f"{name} cannot be read: permission denied.") from None
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError, pa.ArrowInvalid) as error:
        if getattr(error, "errno", None):  # The system's trouble. gzip and Arrow report damage without a number.
            raise
        # The libraries' own messages quote the data, which may be private.
        raise DataError(f"{name} is cut off or damaged, or not what its ending says. Export it again.") from None


def is_typed(file: File) -> bool:
    return file.name.lower().endswith((".parquet", ".xlsx"))


def _open(file: File, stream: IO[bytes], encoding: str, find_header: FindHeader) -> Rows:
    name = file.name.lower()
    size = file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size
    if is_typed(file) and not isinstance(file, Path):
        stream = io.BytesIO(stream.read())  # Both formats need to seek, which is slow inside a zip.
    if name.endswith(".parquet"):
        return _parquet(pq.ParquetFile(stream), find_header)
    if name.endswith(".xlsx"):
        return _text(_sheet_as_text(file.name, stream, find_header), file.name, None, find_header)
    packed = name.endswith(".gz")
    text = io.TextIOWrapper(gzip.GzipFile(fileobj=stream) if packed else stream, encoding)
    return _text(text, file.name, size if packed else None, find_header)


def _text(text: IO[str], name: str, packed_size: int | None, find_header: FindHeader) -> Rows:
    head = _head(text, name)
    if not "".join(head).strip():
        raise DataError(f"{name} is empty. Export it again.")
    header = find_header(_splits(head))
    return Rows(header, read_delimited(Lines(name, "".join(head[header.lines :]), text, packed_size), header))


def _head(text: IO[str], name: str) -> list[str]:
    head = list(islice(iter(lambda: text.readline(MAX_LINE + 1), ""), HEAD_LINES))
    if any(len(line) > MAX_LINE for line in head):
        raise DataError(f"{name} has a line of over {MAX_LINE:,} characters, the limit. Is it a table?")
    if head and "\0" in head[0]:
        raise UnicodeError
    return head


def _splits(head: list[str]) -> list[Head]:
    splits = []
    for delimiter in DELIMITERS:
        reader = csv.reader((line.lstrip("\ufeff") for line in head), delimiter=delimiter, skipinitialspace=True)
        split = Head(delimiter, [])
        with suppress(csv.Error):  # With the wrong delimiter a quote may never close. The rows so far still count.
            for row in reader:
                split.rows.append([cell.strip() for cell in row])
                split.ends.append(reader.line_num)
        splits.append(split)
    return splits


def _sheet_as_text(name: str, stream: IO[bytes], find_header: FindHeader) -> IO[str]:
    """The one sheet that holds the table. Two would mean that its rows go on, or that we have to guess."""
    open_zip(stream, name)
    stream.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(stream)
        sheets = {n: _as_text(book.get_sheet_by_name(n, load_merged_cells=False)) for n in book.sheet_names}
    except CalamineError:
        raise zipfile.BadZipFile from None
    fitting = [sheet for sheet, text in sheets.items() if _has_header(text, name, find_header)]
    if len(fitting) > 1:
        raise DataError(
            f"{name} has the table on several sheets ({', '.join(fitting)}). Save it as one sheet or as CSV."
        )
    return io.StringIO(sheets[fitting[0]] if fitting else max(sheets.values(), key=len), newline=None)


def _as_text(sheet: CalamineSheet) -> str:
    rows = sheet.to_python(skip_empty_area=False)  # With the empty rows above, so that rows keep their numbers.
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows([_cell(value) for value in row] for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _has_header(text: str, name: str, find_header: FindHeader) -> bool:
    try:
        find_header(_splits(_head(io.StringIO(text), name)))
    except DataError:
        return False
    return True


def _parquet(file: pq.ParquetFile, find_header: FindHeader) -> Rows:
    def batches() -> Iterator[pa.Table]:
        done = 0
        for batch in file.iter_batches(batch_size=250_000):
            columns = [_as_strings(column) for column in batch.columns]
            yield numbered(columns, pa.arange(done + 1, done + len(batch) + 1))
            done += len(batch)

    return Rows(find_header([Head("", [file.schema_arrow.names], [0])]), batches())


def _as_strings(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type):
        return pa.repeat("(nested)", len(column))
    if pa.types.is_floating(column.type):
        # Arrow writes large floats as 6.2e+10, which no longer looks like the id that it may be.
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
        digits = pc.if_else(whole, column, None).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.coalesce(digits, column.cast(pa.string()), "")
    return column.cast(pa.string()).fill_null("")
