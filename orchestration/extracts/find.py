"""Which files of a folder or a zip hold which table."""

import re
import unicodedata
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from orchestration.config.settings import FILL_IN, Settings
from orchestration.config.tables import SYNTHETIC_MARKER, Table, described_tables
from orchestration.readers.archives import File, open_zip

ENDING = re.compile(r"\.((asc|csv|tsv|txt)(\.gz)?|gz|parquet|xlsx)$", re.IGNORECASE)
# What follows a table's name in the name of one of its parts: _1997, -1998-01, _1998Q1, .part2
PART_NUMBER = re.compile(r"[ _.-]+(part[ _-]?)?\d[\d_.q-]*$", re.IGNORECASE)


@dataclass(frozen=True)
class Part:
    """One file of a table."""

    name: str
    """Its path from the folder that holds the tables."""
    file: File

    @property
    def folder_values(self) -> dict[str, str]:
        """Hive and Spark leave a column out of the files, and name their folders `column=value`."""
        pairs = [folder.partition("=") for folder in self.name.split("/")[:-1] if "=" in folder]
        return {key: unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for key, _, value in pairs}


@dataclass(frozen=True)
class Found:
    parts: dict[str, list[Part]]
    """For each table that the settings do not declare absent."""
    rivals: dict[str, list[str]]
    """For a table that is there more than once, the files or folders that each seem to hold it."""
    other_names: list[str]
    content: list[Part]
    """Every file that is named like a table's, whatever the settings make of it."""

    @property
    def is_synthetic(self) -> bool:
        return SYNTHETIC_MARKER in self.other_names

    @property
    def missing(self) -> list[str]:
        return [table for table, parts in self.parts.items() if not parts]

    def problems(self) -> list[str]:
        doubles = [
            f"{' and '.join(names[:2])} both look like the table {table}. "
            f"Remove one, or choose in berka.toml:\n[tables.{table}]\nfile = {FILL_IN}"
            for table, names in self.rivals.items()
        ]
        return doubles + ([self._missing_message()] if self.missing else [])

    def _missing_message(self) -> str:
        first = self.missing[0]
        others = f" Not recognised: {', '.join(self.other_names[:10])}." if self.other_names else ""
        if len(self.missing) == len(self.parts) and len(self.other_names) > 1:
            others += " If those are extracts, run them one by one, or put them in the home's folder extracts."
        absent = "" if described_tables()[first].essential else "  # or, if the bank has no such table: absent = true"
        return (
            f"No file for the table{'s' * (len(self.missing) > 1)} {', '.join(self.missing)}.{others} "
            f"Add {first}.csv, or give its name in berka.toml:\n[tables.{first}]\nfile = {FILL_IN}{absent}"
        )


def find_files(path: Path, settings: Settings) -> Found:
    entries = _entries(path if path.is_dir() else zipfile.Path(open_zip(path, path.name)))
    while len(inner := [e for e in entries if e.is_dir()]) == 1 and not any(
        _is_table(e, settings) for e in entries if e not in inner
    ):
        entries = _entries(inner[0])
    own_names = {name: own.file for name in described_tables() if not (own := settings.table(name)).absent}
    matches = {
        name: [entry for entry in entries if _holds(entry.name, entry.is_dir(), described_tables()[name], own_name)]
        for name, own_name in own_names.items()
    }
    # Several files are parts if each has a number, or if a pattern in the settings matches them all.
    rivals = {
        name: [entry.name for entry in found]
        for name, found in matches.items()
        if len(found) > 1
        and "*" not in (own_names[name] or "")
        and not all(PART_NUMBER.search(_stem(e.name)) for e in found)
    }
    taken = {entry.name for found in matches.values() for entry in found}
    return Found(
        parts={name: [part for entry in found for part in _parts(entry)] for name, found in matches.items()},
        rivals=rivals,
        other_names=[entry.name for entry in entries if entry.name not in taken],
        content=[part for entry in entries if _is_table(entry, settings) for part in _parts(entry)],
    )


def is_litter(name: str) -> bool:
    """What macOS, Windows, Office and copying tools leave beside the real files."""
    return name.startswith((".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")) or name.endswith(
        (".part", ".partial", ".tmp", ".crdownload")
    )


def is_table_name(name: str, is_folder: bool, settings: Settings) -> bool:
    tables = described_tables().values()
    return any(
        _holds(name, is_folder, table, own) for table in tables for own in {None, settings.table(table.name).file}
    )


def _is_table(entry: File, settings: Settings) -> bool:
    return is_table_name(entry.name, entry.is_dir(), settings)


def _holds(name: str, is_folder: bool, table: Table, own_name: str | None) -> bool:
    """Whether it holds the table or a part of it, going by the name in the settings or else by the usual ones."""
    if own_name:
        return any(fnmatchcase(_folded(text), _folded(own_name).replace("[", "[[]")) for text in (name, _stem(name)))
    return bool(is_folder or ENDING.search(name)) and PART_NUMBER.sub("", _folded(_stem(name))) in table.file_names


def _entries(folder: File) -> list[File]:
    return sorted((entry for entry in folder.iterdir() if not is_litter(entry.name)), key=lambda entry: entry.name)


def _parts(entry: File, above: str = "") -> Iterator[Part]:
    if not entry.is_dir():
        yield Part(above + entry.name, entry)
        return
    for inner in _entries(entry):
        if not inner.name.startswith("_"):  # Spark's own notes, such as _SUCCESS.
            yield from _parts(inner, f"{above}{entry.name}/")


def _stem(name: str) -> str:
    return ENDING.sub("", name)


def _folded(name: str) -> str:
    # macOS stores a letter and its accent as two characters.
    return unicodedata.normalize("NFC", name).lower()
