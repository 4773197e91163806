"""Reads anyone's table, for `berka assess` and `berka score`: columns of numbers become numbers, the rest stay text."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from orchestration import sql
from orchestration.errors import DataError, UsageError
from orchestration.readers.any_header import find_any_header
from orchestration.readers.rows import Rows, is_typed, open_rows

# A column in which this many of the values are numbers is a column of numbers with mistakes, and not one of text.
MOSTLY = 0.9
TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|sum|celkem):?\s*")

IsWanted = Callable[[str, bool], bool]
"""Whether to convert a column, given its name and whether the file marks it as the labels of its rows."""
IsNeeded = Callable[[str], bool]
"""Whether to keep a column at all."""


def _always(_: str) -> bool:
    return True


def read_numbers(
    path: Path,
    is_wanted: IsWanted,
    encoding: str,
    decimal_mark: str | None,
    mostly: float = MOSTLY,
    is_needed: IsNeeded = _always,
) -> pd.DataFrame:
    """Indexed by row in the file. With `mostly` at 0, any word in a wanted column is an error."""
    rows, texts, names = _read_texts(path, encoding, is_needed)
    wanted = [key for key, name in names.items() if is_wanted(name, name in rows.index)]
    usual_mark = "." if is_typed(path) or rows.header.delimiter == "," else None
    with sql.connect() as db:
        converter = _Converter(db.register("texts", texts), path.name, mostly)
        marks = converter.decimal_marks(wanted, decimal_mark or usual_mark)
        columns = [
            converter.numbers(key, names[key], marks[key]) if key in marks else converter.text(key) for key in names
        ]
    frame = pa.table(columns, names=list(names.values())).to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    return frame.reindex(range(len(texts))).set_axis(texts["source_row"].to_numpy())  # It may have no column.


def read_cells(path: Path, encoding: str) -> pa.Table:
    """The rows that `read_numbers` gives, as they are in the file: Parquet with its types, and all else as text."""
    _, texts, names = _read_texts(path, encoding)
    if path.suffix.lower() == ".parquet":
        with path.open("rb") as file:
            return pq.read_table(file).take(pc.subtract(texts["source_row"], 1))
    return pa.table([pc.if_else(pc.equal(texts[key], ""), None, texts[key]) for key in names], list(names.values()))


def _read_texts(path: Path, encoding: str, is_needed: IsNeeded = _always) -> tuple[Rows, pa.Table, dict[str, str]]:
    """The cells, whose columns are named by position, and the names of those that are not empty."""
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    advice = "Save it as UTF-8, or give --encoding."
    with open_rows(path, path.name, encoding, lambda heads: find_any_header(path.name, heads), advice) as rows:
        kept, batches = {str(n): name for n, name in enumerate(rows.header.names) if is_needed(name)}, []
        for last in filter(len, rows.batches):
            batches.append(last.select([*kept, "source_row"]))
    if not batches:
        raise DataError(f"{path.name} has no rows below its header.")
    texts = pa.concat_tables(batches)
    if any(TOTAL.fullmatch(column[-1].as_py()) for column in last.columns[:-1]):
        raise DataError(f"{path.name}, row {texts['source_row'][-1]}: this is a row of totals, not of data. Remove it.")
    names = {
        key: name or f"Unnamed: {key}"
        for key, name in kept.items()
        if name or pc.any(pc.not_equal(texts[key], "")).as_py()
    }
    return rows, texts, names


@dataclass(frozen=True)
class _Converter:
    """Converts the columns of the table `texts` with the dbt project's macros, as an extract's are."""

    db: DuckDBPyConnection
    file: str
    mostly: float

    def decimal_marks(self, keys: list[str], fallback: str | None) -> dict[str, str | None]:
        votes = [self._one(f"sum({sql.macros().decimal_mark_vote(sql.name(key))})::bigint") for key in keys]
        query = f"select {sql.macros().decimal_mark('$1', '$2', '$3::varchar')}"
        marks = [self.db.execute(query, [vote, sum(votes), fallback]).fetchall()[0][0] for vote in votes]
        return dict(zip(keys, marks, strict=True))

    def text(self, key: str) -> pa.ChunkedArray:
        return self._select(sql.macros().to_text(sql.name(key)))[0]

    def numbers(self, key: str, name: str, mark: str | None) -> pa.ChunkedArray:
        """The column as numbers or flags; as text if it has too many words to be meant as numbers."""
        text, macros = sql.name(key), sql.macros()
        number = macros.to_number(text, sql.literal(mark) if mark else "null", "double")
        flag = f"case upper(trim({text})) when 'TRUE' then 1 when 'FALSE' then 0 end"
        parsed = self._select(f"""
            coalesce({number} / if(contains({text}, '%'), 100, 1), {flag}) as number,
            if(number is null, {macros.to_text(text)}, null) as word,
            if(word is null, false, {macros.is_error("word")}) as is_error,
            source_row
        """)
        numbers, words = parsed["number"], parsed.filter(parsed["word"].is_valid())
        if not len(words):
            is_flag = pc.max(numbers).as_py() in (0, 1) and self._one(f"count({flag}) > 0")
            return numbers.cast(pa.bool_()) if is_flag else numbers
        self._check_words(name, words, len(numbers) - numbers.null_count, mark)
        return self.text(key)

    def _check_words(self, name: str, words: pa.Table, numbers: int, mark: str | None) -> None:
        errors = words.filter(words["is_error"])
        # A column that is text apart from its errors is left out anyway.
        are_errors = len(errors) > 0 and (numbers > 0 or len(errors) == len(words))
        first = (errors if are_errors else words).slice(0, 1).to_pylist()[0]
        ((shown,),) = self.db.execute(f"select {sql.macros().masked('$1')}", [first["word"][:60]]).fetchall()
        found = f"{self.file}, row {first['source_row']}, column {name}: {shown!r}"
        if are_errors:
            raise DataError(
                f"{found} is a spreadsheet's error, or a formula without a stored result ({len(errors):,} such cells). "
                "Mend the formulas and save the workbook again, or empty the cells."
            )
        if mark is None and re.fullmatch(r"-?\d{1,3}[.,]\d{3}", first["word"]):
            raise DataError(f"{found} could have a decimal mark or a thousands separator. Say which with --decimal.")
        if numbers >= self.mostly * (numbers + len(words)):
            raise DataError(
                f"{found} is not a number as the rest of the column writes them ({len(words):,} such values). "
                f"Correct or empty them{', or leave the column out with --columns' if self.mostly else ''}."
            )

    def _select(self, columns: str) -> pa.Table:
        return self.db.sql(f"select {columns} from texts").to_arrow_table()

    def _one(self, aggregate: str) -> int:
        return self._select(aggregate)[0][0].as_py()
