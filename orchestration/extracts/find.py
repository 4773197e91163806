"""Which file of a folder or a zip holds which table."""

import re
import unicodedata
import zipfile
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from orchestration.config.settings import FILL_IN, Settings
from orchestration.config.tables import SYNTHETIC_MARKER, Table, described_tables
from orchestration.readers.archives import File, open_zip

ENDING = re.compile(r"\.((asc|csv|tsv|txt)(\.gz)?|gz|parquet|xlsx)$", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    files: dict[str, list[File]]
    """Every candidate for each table that the settings do not declare absent."""
    other_names: list[str]
    content: list[File]
    """Every file that is named like a table, whatever the settings make of it."""

    @property
    def is_synthetic(self) -> bool:
        return SYNTHETIC_MARKER in self.other_names

    @property
    def missing(self) -> list[str]:
        return [table for table, files in self.files.items() if not files]

    def problems(self) -> list[str]:
        doubles = [
            f"{' and '.join(file.name for file in files)} both look like the table {table}. "
            f"Remove one, or choose in berka.toml:\n[tables.{table}]\nfile = {FILL_IN}"
            for table, files in self.files.items()
            if len(files) > 1
        ]
        return doubles + ([self._missing_message()] if self.missing else [])

    def _missing_message(self) -> str:
        first = self.missing[0]
        others = f" Not recognised: {', '.join(self.other_names[:10])}." if self.other_names else ""
        absent = "" if described_tables()[first].essential else "  # or, if the bank has no such table: absent = true"
        return (
            f"No file for the table{'s' * (len(self.missing) > 1)} {', '.join(self.missing)}.{others} "
            f"Add {first}.csv, or give its name in berka.toml:\n[tables.{first}]\nfile = {FILL_IN}{absent}"
        )


def find_files(path: Path, settings: Settings) -> Found:
    folder: File = path if path.is_dir() else zipfile.Path(open_zip(path, path.name))
    tables = [table for table in described_tables().values() if not settings.table(table.name).absent]
    while True:
        entries = sorted((e for e in folder.iterdir() if not is_litter(e.name)), key=lambda entry: entry.name)
        files = [entry for entry in entries if entry.is_file()]
        found = {t.name: [f for f in files if _holds(f.name, t, settings.table(t.name).file)] for t in tables}
        inner = [entry for entry in entries if entry.is_dir()]
        content = [file for file in files if is_table_file(file.name, settings)]
        if content or len(inner) != 1:
            taken = {file.name for candidates in found.values() for file in candidates}
            return Found(found, [entry.name for entry in entries if entry.name not in taken], content)
        folder = inner[0]


def is_litter(name: str) -> bool:
    """What macOS, Office and copying tools leave beside the real files."""
    return name.startswith((".", "~$", "__MACOSX")) or name.endswith((".part", ".partial", ".tmp", ".crdownload"))


def is_table_file(name: str, settings: Settings) -> bool:
    tables = described_tables().values()
    return any(_holds(name, table, own) for table in tables for own in {None, settings.table(table.name).file})


def _holds(name: str, table: Table, own_name: str | None) -> bool:
    """Whether a file of this name holds the table, going by the name in the settings or else by the usual ones."""
    if not (own_name or ENDING.search(name)):
        return False
    patterns = [_folded(own_name).replace("[", "[[]")] if own_name else table.file_names
    return any(fnmatchcase(_folded(text), pattern) for pattern in patterns for text in (name, ENDING.sub("", name)))


def _folded(name: str) -> str:
    # macOS stores a letter and its accent as two characters.
    return unicodedata.normalize("NFC", name).lower()
