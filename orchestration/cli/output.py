"""Files that commands write for the user: whole or not at all, and safe to open in a spreadsheet."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from duckdb import DuckDBPyRelation

from orchestration import sql
from orchestration.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd

FORMULA, _QUOTED = r"^([=+\-@\t\r])", r"'\1"


def check_target(path: Path, endings: tuple[str, ...] = (".csv", ".parquet"), source: Path | None = None) -> None:
    """Before the work, so that it is not lost to a typing mistake."""
    if path.suffix.lower() not in endings:
        raise UsageError(f"The name of the file to write must end in {' or '.join(endings)}, unlike {path}.")
    if not path.absolute().parent.is_dir() or path.is_dir():
        raise UsageError(f"Cannot write {path}: it must be a file in a folder that exists.")
    if source and path.resolve() == source.resolve():
        raise UsageError(f"{path} is the input. Name another file to write.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    draft = path.absolute().with_name(f".{path.name}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_table(frame: "pd.DataFrame", path: Path) -> None:
    from orchestration.home.releases.frames import to_arrow

    with sql.connect() as db, replacing(path) as draft:
        table = db.from_arrow(to_arrow(frame))
        if path.suffix.lower() == ".parquet":
            table.write_parquet(str(draft))
        else:
            without_formulas(table).write_csv(str(draft))


def without_formulas(table: DuckDBPyRelation) -> DuckDBPyRelation:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    columns = []
    for position, (name, kind) in enumerate(zip(table.columns, table.types, strict=True), start=1):
        is_text = kind.id in ("varchar", "enum")
        value = rf"regexp_replace(#{position}::varchar, '{FORMULA}', '''\1')" if is_text else f"#{position}"
        columns.append(f"{value} as {sql.name(re.sub(FORMULA, _QUOTED, name))}")
    return table.select(", ".join(columns))
