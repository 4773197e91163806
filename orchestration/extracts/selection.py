"""What to select from a database for each table of an extract."""

import re
from datetime import date, timedelta
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from orchestration.config.settings import FILL_IN, Settings, TableSettings
from orchestration.config.tables import Table
from orchestration.errors import UsageError
from orchestration.extracts.database import read_rows
from orchestration.extracts.days import read_days

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def relation_of(db: sa.Connection, table: Table, settings: Settings) -> sa.FromClause:
    if query := settings.pull.queries.get(table.name):
        # SQLAlchemy would take :name for a parameter. The line end closes a comment at the end of the query.
        return sa.text(query.strip().rstrip(";").replace(":", r"\:") + "\n").columns().subquery("pulled")
    if named := settings.pull.tables.get(table.name):
        schema, _, name = named.rpartition(".")
        return sa.table(name, schema=schema or None)
    inspector = sa.inspect(db)
    found = [n for n in inspector.get_table_names() + inspector.get_view_names() if n.lower() in table.file_names]
    if len(found) != 1:
        cause = f"has both {found[0]} and {found[1]}" if found else f"has no table or view {table.name}"
        absent = "" if table.essential else f"\nIf the bank has none, set absent = true under [tables.{table.name}]."
        raise UsageError(
            f"The database {cause}. Name the one to read in berka.toml:\n"
            f"[pull.tables]\n{table.name} = {FILL_IN}{absent}"
        )
    return sa.table(found[0])


def from_day(
    db: sa.Connection, relation: sa.FromClause, header: str, day: date, settings: TableSettings
) -> sa.ColumnElement[bool]:
    """The condition for rows from this day on. A row without a date is taken too, so that the run reports it.

    Which day a value means is decided here as a run decides it, because the column may hold moments in UTC, or
    numbers such as 981231.
    """
    column: sa.ColumnClause[Any] = sa.column(header)
    values = sa.select(column).select_from(relation).where(column.is_not(None))
    example = next(iter(_read(db, values.limit(1))), None)
    if not ISO_DATE.match(str(example)):  # Such values may not sort by date, but they are few.
        return column.in_(_from(day, _read(db, values.distinct()), settings)) | column.is_(None)
    low, high = (day + timedelta(days) for days in (-2, 2))
    bounds = (low, high) if isinstance(example, date) else (str(low), str(high))
    nearby = _read(db, values.where(column.between(*bounds)).distinct())
    return (column >= min(_from(day, nearby, settings), default=bounds[1])) | column.is_(None)


def _read(db: sa.Connection, values: sa.Select) -> list[Any]:
    return [value for rows in read_rows(db, values, "trans") for (value,) in rows]


def _from(day: date, values: list[Any], settings: TableSettings) -> list[Any]:
    read = read_days(pa.array(map(str, values), pa.string()), settings).to_pylist()
    earlier = {row["text"] for row in read if row["day"] and row["day"] < day}
    return [value for value in values if str(value) not in earlier]
