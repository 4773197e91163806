"""Reads a file of any supported format as batches of text, each row with its number in the file."""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from orchestration.errors import DataError, UsageError
from orchestration.readers.archives import DAMAGE, File, open_unpacked
from orchestration.readers.delimited import Lines, read_delimited
from orchestration.readers.heads import FindHeader, Head, Header, first_lines, split
from orchestration.readers.parquet import index_columns, read_parquet
from orchestration.readers.workbooks import table_sheet


@dataclass(frozen=True)
class Rows:
    header: Header
    batches: Iterator[pa.Table]
    """Text columns in the header's order, and then `source_row`. Empty rows are left out."""
    index: Collection[str] = ()
    """The columns that the file marks as labels of its rows."""


@contextmanager
def open_rows(file: File, name: str, encoding: str, find_header: FindHeader, encoding_help: str) -> Iterator[Rows]:
    """Whatever is wrong with the file, also while the batches are read, becomes a `DataError` that names it."""
    try:
        with open_unpacked(file, name) as stream:
            yield _open(file, name, stream, encoding, find_header)
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise UsageError(f"There is no encoding {encoding!r}.") from None
    except UnicodeError:
        raise DataError(f"{name} is not {encoding.removesuffix('-sig')} text. {encoding_help}") from None
    except (*DAMAGE, OSError, pa.ArrowInvalid) as error:
        if getattr(error, "errno", None):  # The system's trouble. Arrow and gzip report damage without a number.
            raise
        # The libraries' own messages quote the data, which may be private.
        raise DataError(f"{name} is cut off or damaged, or not what its ending says. Export it again.") from None


def is_typed(file: File) -> bool:
    return file.name.lower().endswith((".parquet", ".xlsx"))


def _open(file: File, name: str, stream: IO[bytes], encoding: str, find_header: FindHeader) -> Rows:
    if is_typed(file) and not isinstance(file, Path):
        stream = io.BytesIO(stream.read())  # Both formats need to seek, which is slow inside a zip.
    if name.lower().endswith(".parquet"):
        parquet = pq.ParquetFile(stream)
        header = find_header([Head("", [Header(parquet.schema_arrow.names, "", 0)])])
        return Rows(header, read_parquet(parquet, header), index_columns(parquet))
    if name.lower().endswith(".xlsx"):
        return _text(table_sheet(name, stream, find_header), name, find_header)
    return _text(io.TextIOWrapper(stream, encoding), name, find_header)


def _text(text: IO[str], name: str, find_header: FindHeader) -> Rows:
    lines = first_lines(text, name)
    if not "".join(lines).strip():
        raise DataError(f"{name} is empty. Export it again.")
    header = find_header(split(lines))
    return Rows(header, read_delimited(Lines(name, "".join(lines[header.lines :]), text), header))
