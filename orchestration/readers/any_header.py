"""Finds the header of a table about whose columns nothing is known."""

from dataclasses import replace
from itertools import compress, pairwise

from orchestration import sql
from orchestration.errors import DataError
from orchestration.readers.heads import Head, Header, usual_width

MAX_COLUMNS = 500


def find_any_header(file: str, heads: list[Head]) -> Header:
    """With the delimiter that splits the rows most evenly, the first full row; or none, if that row is numbers."""
    numbers = _numbers({cell for head in heads for row in head.rows for cell in row.names})
    options = [(head, header) for head in heads if head.rows and (header := _header_of(head, numbers))]
    if not options:
        raise DataError(f"{file} has no header row with a name for each column.")
    head, header = max(options, key=lambda option: _evenness(option[0]))
    if len(header.names) > MAX_COLUMNS:
        raise DataError(f"{file} has {len(header.names):,} columns; the limit is {MAX_COLUMNS}.")
    # Numbers, or the few words of categories, are what tells a workbook's table from its sheet of notes.
    below = [row.names for row in head.rows if row.lines > header.lines]
    has_few_words = 2 * len({cell for row in below for cell in row}) < len(below)
    if head.delimiter and not has_few_words and 2 * sum(not numbers.isdisjoint(row) for row in below) <= len(below):
        raise DataError(f"{file} has no rows {'of numbers ' if below else ''}below its header.")
    return header


def _numbers(cells: set[str]) -> set[str]:
    is_number = sql.macros().is_number_with_either_mark("cell")
    with sql.connect() as db:
        found = db.execute(f"select cell from unnest(?::varchar[]) as cells(cell) where {is_number}", [list(cells)])
        return {cell for (cell,) in found.fetchall()}


def _evenness(head: Head) -> tuple[bool, float]:
    width = usual_width(head.rows)
    return width > 1, sum(len(row.names) == width for row in head.rows) / len(head.rows)


def _header_of(head: Head, numbers: set[str]) -> Header | None:
    if not head.delimiter:
        return head.rows[0]
    width = usual_width(head.rows)
    rows = [row for row in head.rows if len(row.names) == width]
    if width == 1:
        header = next((row for row, below in pairwise(rows) if below.names[0] in numbers), rows[0])
    else:
        header = _first_full_row(rows)
    if not _is_data(header.names, rows[-1].names, numbers):
        return header
    if header is not head.rows[0]:  # Numbers below a narrower line: a column with decimal commas, split in two.
        return None
    return replace(header, names=[f"column {n + 1}" for n in range(width)], lines=header.lines - 1)


def _first_full_row(rows: list[Header]) -> Header:
    """A title fills one cell, or a few. An index column has no name, and a note beside the table does not count."""
    is_column = [sum(map(bool, cells)) > 1 for cells in zip(*(row.names for row in rows), strict=True)]
    filled = [sum(map(bool, compress(row.names, is_column))) for row in rows]
    enough = max(0.75 * max(filled), min(max(filled), 2))
    return next(
        row for row, count in zip(rows, filled, strict=True) if count + (is_column[0] and not row.names[0]) >= enough
    )


def _is_data(row: list[str], later: list[str], numbers: set[str]) -> bool:
    """It has numbers where a later row has. Headers may too, but then they are years or count up evenly."""
    own = [cell for cell in row if cell in numbers]
    if not own or any(
        cell and cell not in numbers and other in numbers for cell, other in zip(row, later, strict=True)
    ):
        return False
    if not all(cell.isdecimal() for cell in own):
        return True
    steps = {int(b) - int(a) for a, b in pairwise(own)}
    are_years = all(1900 <= int(cell) <= 2100 for cell in own) and 0 not in steps
    return not (are_years or steps == {1} or own == ["0"] or (len(own) > 2 and len(steps) == 1 and min(steps) > 0))
