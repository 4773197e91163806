"""The sheet of an xlsx workbook that holds a table, as delimited text.

openpyxl is slower than other readers, but it tells an error, and a formula without a stored result, from a blank.
"""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from orchestration.errors import DataError
from orchestration.readers.archives import open_zip
from orchestration.readers.heads import HEAD_LINES, FindHeader, Header, first_lines, plain, split

# Written like a spreadsheet's own errors, so that it stops a run as they do, and only in a column that is used.
NO_RESULT = "#UNCALCULATED!"
# A sheet with other columns, and less than this share of the longest one's rows, holds notes or a summary.
NOTES_SHARE = 0.1
MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
# Further to the right, empty columns are left out: they only lead to some stray cell.
NEAR_COLUMNS = 30


def table_sheet(name: str, stream: IO[bytes], find_header: FindHeader) -> IO[str]:
    open_zip(stream, name)
    sheets = _read_sheets(stream)
    headers = {title: header for title, text in sheets.items() if (header := _header(text, name, find_header))}
    lengths = {title: len(text.strip().splitlines()) for title, text in sheets.items()}
    longest = max(headers or sheets, key=lengths.__getitem__)

    def is_also_a_table(title: str) -> bool:
        names = headers[longest].names
        if title in headers:
            shared = {*map(plain, names)} & {*map(plain, headers[title].names)}
            if 2 * len(shared) > len(names) or lengths[title] > NOTES_SHARE * lengths[longest]:
                return True
        # The table may go on without its header: in rows as wide as its own, with numbers in them.
        rows = [row for row in sheets[title].splitlines()[:HEAD_LINES] if row.strip()]
        tabs = max(1, len(names) - 3)  # Its last columns may be empty.
        return bool(rows) and all(row.count("\t") >= tabs and re.search(r"\d", row) for row in rows)

    if headers and len(tables := [title for title in sheets if title == longest or is_also_a_table(title)]) > 1:
        raise DataError(f"{name} has a table on several sheets ({', '.join(tables)}). Save it as one sheet or as CSV.")
    return io.StringIO(sheets[longest], newline=None)


def _read_sheets(stream: IO[bytes]) -> dict[str, str]:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which we do not read.
            formulas, results = (load_workbook(stream, read_only=True, data_only=only) for only in (False, True))
            sheets = {
                sheet.title: _as_text(_unmerged(sheet, _values(sheet, results[sheet.title])))
                for sheet in formulas.worksheets
            }
    except (KeyError, IndexError, TypeError, ValueError, SyntaxError):  # What malformed XML leads to.
        raise zipfile.BadZipFile from None
    return sheets or {"": ""}


def _values(formulas: Any, results: Any) -> Iterator[dict[int, Any]]:
    """Each row's values by column. The stored results are parsed only as far down as there are formulas."""
    for sheet in (formulas, results):
        sheet.reset_dimensions()  # Programs state them wrongly, and openpyxl would cut the rows to them.
    result_rows = enumerate(results.iter_rows())
    for number, cells in enumerate(formulas.iter_rows()):
        values = {column: cell.value for column, cell in enumerate(cells) if cell.value is not None}
        if computed := [column for column in values if cells[column].data_type == "f"]:
            stored = next(row for position, row in result_rows if position == number)
            values |= {column: _result(stored[column]) for column in computed}
        yield values


def _unmerged(sheet: Any, values: Iterator[dict[int, Any]]) -> list[dict[int, Any]]:
    """Cells that are merged down a column all show the first one's value. openpyxl does not list them as it streams."""
    from openpyxl.utils import range_boundaries

    rows = list(values)
    with sheet._get_source() as source:
        for area in MERGED.findall(source.read()):
            column, top, _, bottom = range_boundaries(area.decode())
            for row in rows[top:bottom]:
                row[column - 1] = rows[top - 1].get(column - 1)
    return rows


def _result(cell: Any) -> Any:
    if cell.value is None:
        return "" if cell.data_type == "str" else NO_RESULT
    return cell.value


def _as_text(rows: list[dict[int, Any]]) -> str:
    used = set().union(*rows)
    columns = sorted(used.union(range(min(max(used, default=0), NEAR_COLUMNS))))
    text = io.StringIO()
    # With the empty rows, so that the others keep their numbers.
    csv.writer(text, delimiter="\t").writerows([_cell(row.get(c)) for c in columns] if row else [] for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _header(text: str, name: str, find_header: FindHeader) -> Header | None:
    try:
        return find_header(split(first_lines(io.StringIO(text), name)))
    except DataError:
        return None
