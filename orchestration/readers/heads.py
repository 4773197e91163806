"""The first rows of a file, among which its header is looked for."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import IO

from orchestration.errors import DataError

DELIMITERS = "\t;|,"
HEAD_LINES = 100
MAX_LINE = 100_000


@dataclass(frozen=True)
class Header:
    names: list[str]
    delimiter: str
    lines: int
    """How many lines come before the data."""
    is_padded: bool = False
    """Its last name is ours, for the empty field after a delimiter that ends each row."""


@dataclass(frozen=True)
class Head:
    """The first rows of a file, split at one delimiter, each as the header that it might be. Empty rows are left out.

    A Parquet file has one row, its schema's names, and no delimiter.
    """

    delimiter: str
    rows: list[Header]


FindHeader = Callable[[list[Head]], Header]


def plain(header: str) -> str:
    """`Account ID`, `account_id` and `AccountId` are one name."""
    return re.sub(r"[\W_]", "", header.casefold())


def first_lines(text: IO[str], name: str) -> list[str]:
    lines = list(islice(iter(lambda: text.readline(MAX_LINE + 1), ""), HEAD_LINES))
    if any(len(line) > MAX_LINE for line in lines):
        raise DataError(f"{name} has a line of over {MAX_LINE:,} characters, the limit. Is it a table?")
    if lines and "\0" in lines[0]:
        raise UnicodeError
    return lines


def split(lines: list[str]) -> list[Head]:
    """One head for each delimiter that the file might have."""
    return [Head(delimiter, _aligned(_rows(lines, delimiter))) for delimiter in DELIMITERS]


def usual_width(rows: list[Header]) -> int:
    return Counter(len(row.names) for row in reversed(rows)).most_common(1)[0][0] if rows else 0


def _rows(lines: list[str], delimiter: str) -> list[Header]:
    reader = csv.reader((line.lstrip("\ufeff") for line in lines), delimiter=delimiter, skipinitialspace=True)
    rows = []
    with suppress(csv.Error):  # With the wrong delimiter a quote may never close. The rows so far still count.
        for cells in reader:
            rows.append(Header([cell.strip().strip('"') for cell in cells], delimiter, reader.line_num))
    return [row for row in rows if any(row.names)]


def _aligned(rows: list[Header]) -> list[Header]:
    """Some exports end every row with a delimiter but not the header, and some only the header."""
    width = usual_width(rows)
    rows_end_empty = not any(row.names[-1] for row in rows if len(row.names) == width)

    def align(row: Header) -> Header:
        if len(row.names) == width - 1 and rows_end_empty:
            return Header([*row.names, ""], row.delimiter, row.lines, is_padded=True)
        return row if any(row.names[width:]) else Header(row.names[:width], row.delimiter, row.lines)

    return [align(row) for row in rows]
