"""Files that commands write for the user: whole or not at all, and safe to open in a spreadsheet."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from duckdb import DuckDBPyRelation

from orchestration import sql
from orchestration.errors import UsageError
from orchestration.home.paths import RELEASE_ID, Home
from orchestration.home.record import Record

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

FORMULA, _QUOTED = r"^([=+\-@\t\r])", r"'\1"


def check_target(
    home: Home, path: Path, endings: tuple[str, ...] = (".csv", ".parquet"), source: Path | None = None
) -> None:
    """Before the work, so that it is not lost to a typing mistake."""
    if path.suffix.lower() not in endings:
        raise UsageError(f"The name of the file to write must end in {' or '.join(endings)}, unlike {path}.")
    if not path.absolute().parent.is_dir() or path.is_dir():
        raise UsageError(f"Cannot write {path}: it must be a file in a folder that exists.")
    if source and source.exists() and path.exists() and path.samefile(source):
        raise UsageError(f"{path} is the input. Name another file to write.")
    check_outside_releases(path)
    if path.suffix.lower() in (".csv", ".parquet") and _is_table_of_an_extract(home, path):
        raise UsageError(f"{path} is, or would be taken for, a table of an extract. Name another file to write.")


def check_outside_releases(path: Path) -> None:
    """Those of any home."""
    for folder in (*path.resolve().parents, *path.absolute().parent.resolve().joinpath(path.name).parents):
        if RELEASE_ID.fullmatch(folder.name) and folder.parent.name == "releases":
            raise UsageError(f"{path} is in the release {folder.name}, which never changes. Name another place.")


def _is_table_of_an_extract(home: Home, path: Path) -> bool:
    from orchestration.config.settings import Settings, load_settings
    from orchestration.extracts.find import is_table_name

    settings = Settings()
    with suppress(UsageError):  # A mistake in berka.toml is for the commands that need it to report.
        settings = load_settings(home.settings_file)
    # The file itself may be a table, or a folder above it that holds one in parts.
    for place in {path.absolute(), path.resolve(), *path.resolve().parents}:
        if is_table_name(place.name, place.is_dir(), settings):
            # One such name may be chance. Beside another, or in the landing area, it is an extract's.
            others = [each for each in place.parent.glob("*") if each != place and each.is_file()]
            if place.is_relative_to(home.landing) or any(is_table_name(each.name, False, settings) for each in others):
                return True
    # An extract may also consist of links to files elsewhere, under any name.
    known = [file for folder in Record(home).locations().values() for file in folder.glob("*") if file.is_symlink()]
    return any(file.resolve() == path.resolve() for file in known)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=".berka-", dir=path.absolute().parent) as scratch:
        draft = Path(scratch, "draft")
        yield draft
        draft.replace(path)


def write_table(frame: "pd.DataFrame | pa.Table", path: Path) -> None:
    import pyarrow as pa

    from orchestration.home.releases.frames import to_arrow

    with sql.connect() as db, replacing(path) as draft:
        table = db.from_arrow(frame if isinstance(frame, pa.Table) else to_arrow(frame))
        if path.suffix.lower() == ".parquet":
            table.write_parquet(str(draft))
        else:
            without_formulas(table).write_csv(str(draft))


def without_formulas(table: DuckDBPyRelation) -> DuckDBPyRelation:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    columns = []
    for position, (name, kind) in enumerate(zip(table.columns, table.types, strict=True), start=1):
        is_text = kind.id in ("varchar", "enum")
        value = _as_text(f"#{position}::varchar") if is_text else f"#{position}"
        columns.append(f"{value} as {sql.name(re.sub(FORMULA, _QUOTED, name))}")
    return table.select(", ".join(columns))


def _as_text(value: str) -> str:
    """A number with a sign is no formula, and stays as it is."""
    is_number = rf"regexp_full_match({value}, '[+-][\d., ]+([eE][+-]?\d+|%)?')"
    return rf"if({is_number}, {value}, regexp_replace({value}, '{FORMULA}', '''\1'))"
