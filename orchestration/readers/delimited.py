"""Parses delimited text strictly: every line is accounted for, and a ragged or cut-off row is an error."""

from collections.abc import Iterator
from itertools import compress
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from orchestration.errors import DataError
from orchestration.readers.heads import MAX_LINE, Header

BLOCK = 8_000_000


class Lines:
    """The text below the header, in blocks that end where a row ends."""

    def __init__(self, name: str, start: str, rest: IO[str]) -> None:
        self.name, self.start, self.rest = name, start, rest

    def __iter__(self) -> Iterator[bytes]:
        start = self.start
        while block := (start + self.rest.read(BLOCK)).encode():
            block += self._rest_of_row(block)
            start = ""
            yield block

    def _rest_of_row(self, block: bytes) -> bytes:
        # An odd number of quotes means that the block ends inside a quoted value, or that a quote stands alone in a
        # value (5" disk). So we look for the end for a while only; a row that is split anyway shows as ragged.
        tail = self.rest.readline(MAX_LINE + 1)
        quotes = _count(block, '"')
        while (quotes + tail.count('"')) % 2 and len(tail) <= MAX_LINE and (line := self.rest.readline(MAX_LINE + 1)):
            tail += line
        return tail.encode()


def read_delimited(lines: Lines, header: Header) -> Iterator[pa.Table]:
    done, ragged = header.lines, []
    for block in lines:
        line_count = _check_lines(lines.name, block, done)
        table, uneven = _parse(block, header)
        rows = np.setdiff1d(np.arange(1, len(table) + len(uneven) + 1), [row.number for row in uneven], True) + done
        ragged += [(done + row.number, row.actual_columns) for row in uneven if row.text.strip(' \t;|,"\x1a')]
        if header.is_padded:
            overfull = rows[pc.not_equal(pc.ascii_trim_whitespace(table.columns[-1]), "").to_numpy()]
            ragged += [(row, len(header.names)) for row in overfull]
        if len(table) + len(uneven) != line_count:
            _check_line_breaks(lines.name, table, rows, header)
        done += len(table) + len(uneven)
        if len(ragged) > 1000:
            break
        yield numbered(header, table.columns, pa.array(rows))
    if ragged:
        raise DataError(_ragged_message(lines.name, ragged, header))


def numbered(header: Header, columns: list[pa.Array], rows: pa.Array) -> pa.Table:
    """The columns and their row numbers, without the rows that have nothing under any name."""
    table = pa.table([*columns, rows], names=[*map(str, range(len(columns))), "source_row"])
    empty = pa.repeat(True, len(table))
    for column in compress(columns, header.names):
        empty = pc.and_(empty, pc.equal(pc.ascii_trim(column, " \t\x1a"), ""))
        if not pc.any(empty).as_py():
            return table
    return table.filter(pc.invert(empty))


def _parse(block: bytes, header: Header) -> tuple[pa.Table, list[csv.InvalidRow]]:
    uneven: list[csv.InvalidRow] = []

    def set_aside(row: csv.InvalidRow) -> str:
        uneven.append(row)
        return "skip"

    names = [str(position) for position in range(len(header.names))]
    table = csv.read_csv(
        pa.BufferReader(block),
        # Arrow numbers the uneven rows only when it reads with one thread.
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
        csv.ParseOptions(
            delimiter=header.delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return table, uneven


def _count(block: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def _check_lines(name: str, block: bytes, done: int) -> int:
    """The number of lines, counted apart from the parser."""
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
    lengths = np.diff(ends, prepend=-1, append=len(block))
    if lengths.max() > MAX_LINE:
        raise DataError(
            f"{name}, row {done + lengths.argmax() + 1}: the line is over the limit of {MAX_LINE:,} characters."
        )
    unfinished = block[block.rfind(b"\n") + 1 :]
    if unfinished.count(b'"') % 2 and _count(block, '"') % 2:
        raise DataError(f"{name} is cut off inside a quoted value in its last row. Copy or export it again.")
    return len(ends) + bool(unfinished)


def _check_line_breaks(name: str, table: pa.Table, rows: np.ndarray, header: Header) -> None:
    """A note may have several lines. A value whose lines look like rows is a quote that was never closed."""
    swallowed = rf"\n([^\n]*[{header.delimiter}]){{{min(len(header.names) - 1, 1000)}}}"
    for position, column in enumerate(table.columns):
        first = pc.index(pc.match_substring_regex(column, swallowed), True).as_py()
        if first >= 0:
            raise DataError(
                f"{name}, row {rows[first]}, column {header.names[position]}: a quote opens and swallows the rows "
                "below it. Close or remove the quote."
            )


def _ragged_message(name: str, ragged: list[tuple[int, int]], header: Header) -> str:
    # The rows themselves are not shown: with their values out of place, we cannot tell which are private.
    fields = len(header.names) - header.is_padded
    examples = ", ".join(f"row {row} has {count}" for row, count in ragged[:3])
    total = f" ({len(ragged):,}{' or more' * (len(ragged) > 1000)} such rows)" if len(ragged) > 3 else ""
    return (
        f"{name} has ragged rows: the header has {fields} fields, but {examples}{total}. The file is cut "
        f"off, or a value with {header.delimiter!r} in it is not quoted. Mend the rows, or export it again."
    )
