"""An extract's work folder. Only a folder that berka has marked is ever emptied, and only of what berka puts there."""

import shutil
from contextlib import suppress
from pathlib import Path

from orchestration.errors import UsageError
from orchestration.home.paths import WORK_MARKER, Home

DATABASE, SLICES = "work.duckdb", "slices"
# Says which files were loaded. Without it, nothing in the folder is built upon.
LOADED = "raw/fingerprint"
CONTENTS = ("raw", "dbt", SLICES, "steps", "stamps.json", DATABASE, f"{DATABASE}.wal", f"{DATABASE}.tmp")


def claim(home: Home, key: str) -> Path:
    """The extract's work folder, ready to be written to."""
    folder = home.work / key
    if not (folder / WORK_MARKER).exists():
        if folder.is_symlink() or (folder.exists() and not (_is_ours(folder) or _is_empty(folder))):
            raise UsageError(f"{folder} was not made by berka, which needs that name for its work. Move it elsewhere.")
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / WORK_MARKER).touch()
    return folder


def clear(folder: Path) -> int:
    """Empty a claimed folder, and return the number of bytes freed."""
    freed = 0
    for path in (folder / name for name in CONTENTS):
        if path.is_dir() and not path.is_symlink():
            freed += sum(file.lstat().st_size for file in path.rglob("*"))
            shutil.rmtree(path)
        elif path.is_file():
            freed += path.lstat().st_size
            path.unlink()
    return freed


def prune(home: Home) -> int:
    """Remove all work folders, and return the number of bytes freed. The caller holds the home's lock."""
    folders = [path for path in home.work.iterdir() if not path.is_symlink() and _is_ours(path)]
    freed = sum(map(clear, folders))
    for folder in folders:
        if {path.name for path in folder.iterdir()} <= {WORK_MARKER}:
            (folder / WORK_MARKER).unlink(missing_ok=True)
            folder.rmdir()
        else:
            (folder / WORK_MARKER).touch()
    return freed


def _is_empty(folder: Path) -> bool:
    return folder.is_dir() and not any(folder.iterdir())


def _is_ours(folder: Path) -> bool:
    if (folder / WORK_MARKER).exists() or all(
        (folder / name).exists() for name in ("stamps.json", "steps/accounts.pickle")
    ):
        return True
    # Version 0.1 left no marker. Its folders have those two files, or this one with a column that only berka writes.
    import pyarrow.parquet as pq

    with suppress(OSError, ValueError), (folder / "raw/account.parquet").open("rb") as file:
        return pq.read_schema(file).names[0] == "source_row"
    return False
