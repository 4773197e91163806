"""Reads anyone's table, for `berka assess` and `berka score`: columns of numbers become numbers, the rest stay text."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import compress, pairwise
from pathlib import Path

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from orchestration import sql
from orchestration.errors import DataError, UsageError
from orchestration.readers.delimited import Header
from orchestration.readers.rows import Head, is_typed, open_rows

MAX_COLUMNS = 500
# A column in which this many of the values are numbers is a column of numbers with mistakes, and not one of text.
MOSTLY = 0.9
LOOKS_NUMERIC = re.compile(r"[-+−(]?[$€£]?[.,]?\d[\d.,\s'’]*([eE][-+]?\d+)?\)?%?")
TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|sum|celkem):?\s*")


def read_numbers(path: Path, wanted: Callable[[str], bool], encoding: str, decimal_mark: str | None) -> pd.DataFrame:
    """Indexed by row in the file. Only the `wanted` columns are converted."""
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    with open_rows(
        path, encoding, lambda heads: _find_header(path.name, heads), "Save it as UTF-8, or give --encoding."
    ) as rows:
        header, batches = rows.header, list(rows.batches)
    if not sum(map(len, batches)):
        raise DataError(f"{path.name} has no rows below its header.")
    texts = pa.concat_tables(batches)
    if any(TOTAL.fullmatch(column[-1].as_py()) for column in texts.columns[:-1]):
        raise DataError(f"{path.name}, row {texts['source_row'][-1]}: this is a row of totals, not of data. Remove it.")
    names = [name or f"Unnamed: {position}" for position, name in enumerate(header.names)]
    usual_mark = "." if is_typed(path) or header.delimiter == "," else None
    with sql.connect() as db:
        db.register("texts", texts)
        reader = _Reader(
            db, path.name, names, [p for p, name in enumerate(names) if wanted(name)], decimal_mark, usual_mark
        )
        columns = [reader.column(position) for position in range(len(names))]
    return (
        pa.table(columns, names=names)
        .to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
        .set_axis(texts["source_row"].to_numpy())
    )


class _Reader:
    def __init__(
        self,
        db: DuckDBPyConnection,
        file: str,
        names: list[str],
        wanted: list[int],
        given: str | None,
        usual: str | None,
    ) -> None:
        self.db, self.file, self.names = db, file, names
        votes = {position: sql.macros().decimal_mark_vote(sql.name(str(position))) for position in wanted}
        self.votes = {position: self._select(f"sum({vote})::bigint")[0][0].as_py() for position, vote in votes.items()}
        self.file_mark = given or _mark(sum(self.votes.values())) or usual

    def column(self, position: int) -> pa.ChunkedArray:
        text = sql.name(str(position))
        words = sql.macros().to_text(text)
        if position not in self.votes:
            return self._select(words)[0]
        mark = _mark(self.votes[position]) or self.file_mark
        number = sql.macros().to_number(text, sql.literal(mark) if mark else "null", "double")
        flag = f"case upper(trim({text})) when 'TRUE' then 1 when 'FALSE' then 0 end"
        parsed = self._select(f"coalesce({number}, {flag}) as number, if(number is null, {words}, null), source_row")
        numbers, others = parsed[0], parsed.filter(parsed[1].is_valid())
        if not len(others):
            return numbers.cast(pa.bool_()) if self._select(f"count({flag}) > 0")[0][0].as_py() else numbers
        value, place = others[1][0].as_py(), f"{self.file}, row {others[2][0]}, column {self.names[position]}"
        if mark is None and re.fullmatch(r"-?\d{1,3}[.,]\d{3}", value):
            raise DataError(
                f"{place}: {value!r} could have a decimal mark or a thousands separator. Say which with --decimal."
            )
        if len(others) <= (1 - MOSTLY) * (len(numbers) - numbers.null_count + len(others)):
            raise DataError(
                f"{place}: {value[:60]!r} is not a number as the rest of the column writes them ({len(others):,} such "
                "values). Correct or empty them, or leave the column out with --columns."
            )
        return self._select(words)[0]

    def _select(self, columns: str) -> pa.Table:
        return self.db.sql(f"select {columns} from texts").to_arrow_table()


def _mark(votes: int) -> str | None:
    return "." if votes > 0 else "," if votes < 0 else None


def _find_header(file: str, heads: list[Head]) -> Header:
    """With the delimiter that splits the rows most evenly, the first full row; or none, if that row is numbers."""
    options = [option for head in heads for option in _header_with(head)]
    if not options:
        raise DataError(f"{file} has no header row with a name for each column.")
    header = max(options, key=lambda option: option[0])[1]
    if len(header.names) > MAX_COLUMNS:
        raise DataError(f"{file} has {len(header.names):,} columns; the limit is {MAX_COLUMNS}.")
    # This is what tells a workbook's table from its sheet of notes.
    head = next(head for head in heads if head.delimiter == header.delimiter)
    below = ["".join(row) for row, end in zip(head.rows, head.ends, strict=True) if end > header.lines and any(row)]
    if head.delimiter and 2 * sum(bool(re.search(r"\d", row)) for row in below) <= len(below):
        raise DataError(f"{file} has no rows {'of numbers ' if below else ''}below its header.")
    return header


def _header_with(head: Head) -> list[tuple[tuple[bool, float], Header]]:
    rows = [(number, row) for number, row in enumerate(head.rows) if any(row)]
    if not rows:
        return []
    width, count = Counter(len(row) for _, row in reversed(rows)).most_common(1)[0]
    even = [(number, row) for number, row in rows if len(row) == width]
    fullest = max(sum(map(bool, row)) for _, row in even)
    # An index column has no name. A title fills one cell, or a few.
    number, row = next(
        (n, row) for n, row in even if sum(map(bool, row)) + (not row[0]) >= max(0.75 * fullest, min(fullest, 2))
    )
    if width == 1 and head.delimiter:
        number, row = next(
            ((n, r) for (n, r), (_, below) in pairwise(even) if LOOKS_NUMERIC.fullmatch(below[0])), even[0]
        )
    score = (width > 1, count / len(rows))
    if not head.delimiter or not _is_data(row, even[-1][1]):
        return [(score, head.header(number))]
    if number != rows[0][0]:  # Numbers below a narrower line: a column with decimal commas, split in two.
        return []
    return [(score, Header([f"column {n + 1}" for n in range(width)], head.delimiter, head.ends[number] - 1))]


def _is_data(row: list[str], later: list[str]) -> bool:
    """It has numbers where a later row has. Headers may too, but then they are years or count up evenly."""
    own, theirs = ([bool(LOOKS_NUMERIC.fullmatch(cell)) for cell in cells] for cells in (row, later))
    if not any(own) or any(
        cell and number and not is_own for cell, is_own, number in zip(row, own, theirs, strict=True)
    ):
        return False
    numbers = list(compress(row, own))
    if not all(cell.isdecimal() for cell in numbers):
        return True
    steps = {int(b) - int(a) for a, b in pairwise(numbers)}
    are_years = all(1900 <= int(cell) <= 2100 for cell in numbers) and 0 not in steps
    return not (
        are_years or steps == {1} or numbers == ["0"] or (len(numbers) > 2 and len(steps) == 1 and min(steps) > 0)
    )
