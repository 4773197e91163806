"""Turns the rows that a dbt test stored into sentences with a file, a row, a column, a value and a remedy."""

import json

from duckdb import DuckDBPyConnection

from orchestration import sql
from orchestration.extracts.load import ROWS_PER_PART

EXAMPLES = 3


def describe_failure(db: DuckDBPyConnection, test: dict, examples: int) -> str:
    stored = f"audit.{sql.name(test['alias'])}"
    if "problem" not in db.sql(f"from {stored}").columns:
        return _describe_plain(db, stored, test)
    groups = db.sql(f"""
        select
            column_name, problem, remedy, count(*),
            min_by(
                (coalesce(parts.file_name, files.file_name, failed.table_name), source_row % {ROWS_PER_PART}, value),
                coalesce(source_row, 0),
                {examples}
            ),
            list_sort(list(distinct value))[:20]
        from {stored} as failed
        left join raw.files using (table_name)
        left join raw.parts on failed.table_name = parts.table_name and source_row // {ROWS_PER_PART} = parts.part
        group by failed.table_name, column_name, problem, remedy
        order by failed.table_name, column_name, problem, remedy
    """).fetchall()
    return "\n\n".join(_paragraph(*group) for group in groups)


def _paragraph(
    column: str | None, problem: str, remedy: str, count: int, examples: list[tuple], values: list[str]
) -> str:
    (file, row, value), *more = [(file, row, _shown(value) if column else value) for file, row, value in examples]
    place = ", ".join(filter(None, [file, row and f"row {row}", column and f"column {column}"]))
    text = f"{place}: {value} {problem}."
    if more:
        others = ", ".join(f"{f'{f} ' if f != file else ''}row {r} ({v})" if r else v for f, r, v in more)
        text += f" {count:,} rows in all; {'next are' if count > len(examples) else 'also'} {others}."
    return f"{text}\n{_with_values(remedy, values)}"


def _with_values(remedy: str, values: list[str]) -> str:
    """A remedy's last line may stand for one line of berka.toml per value."""
    head, _, last = remedy.rpartition("\n")
    if "{value}" not in last:
        return remedy
    keys = dict.fromkeys(json.dumps(value.strip(), ensure_ascii=False) for value in values)
    return "\n".join([head, *(last.replace("{value}", key) for key in keys)])


def _shown(value: str | None) -> str:
    if value == "(hidden)":
        return "the value (hidden)"
    return repr(value[:60]) if value else "the value"


def _describe_plain(db: DuckDBPyConnection, stored: str, test: dict) -> str:
    """For dbt's built-in tests and users' own. Their rows may be private, so they are only counted."""
    ((count,),) = db.sql(f"select count(*) from {stored}").fetchall()
    subject = (test.get("attached_node") or "The data").rpartition(".")[2]
    causes = {"unique": "has repeated values of", "not_null": "has missing values of"}
    cause = causes.get((test.get("test_metadata") or {}).get("name", ""))
    what = f"{cause} {test['column_name']}" if cause else f"fails the test {test['name']}"
    return f"{subject} {what} ({count:,} found)."
