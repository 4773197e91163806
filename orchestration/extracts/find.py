"""Which file of a folder or a zip holds which table. Zip members are streamed, and never written to disk."""

import re
import zipfile
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from orchestration.config.settings import Settings
from orchestration.config.tables import Table, described_tables
from orchestration.errors import DataError

File = Path | zipfile.Path

ENDING = re.compile(r"\.((asc|csv|tsv|txt)(\.gz)?|gz|parquet|xlsx)$", re.IGNORECASE)
SYNTHETIC_MARKER = "SYNTHETIC.txt"
MAX_ZIP_MEMBERS = 1_000
# Real extracts shrink 5 to 20 times. Anything may unpack to the allowance, however small it is.
MAX_EXPANSION, EXPANSION_ALLOWANCE = 200, 50_000_000


@dataclass(frozen=True)
class Found:
    files: dict[str, list[File]]
    """Every candidate for each table that the settings do not declare absent."""
    other_names: list[str]

    @property
    def is_synthetic(self) -> bool:
        return SYNTHETIC_MARKER in self.other_names

    @property
    def missing(self) -> list[str]:
        return [table for table, files in self.files.items() if not files]

    def problems(self) -> list[str]:
        doubles = [
            f"{' and '.join(file.name for file in files)} both look like the table {table}. "
            f'Remove one, or choose in berka.toml:\n[tables.{table}]\nfile = "{files[0].name}"'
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
            f'Add {first}.csv, or give its name in berka.toml:\n[tables.{first}]\nfile = "your-name.csv"{absent}'
        )


def find_files(path: Path, settings: Settings) -> Found:
    folder: File = path if path.is_dir() else zipfile.Path(open_zip(path, path.name))
    tables = [table for table in described_tables().values() if not settings.table(table.name).absent]
    while True:
        entries = sorted((e for e in folder.iterdir() if not is_litter(e.name)), key=lambda entry: entry.name)
        files = [entry for entry in entries if entry.is_file()]
        found = {table.name: _matching(table, settings.table(table.name).file, files) for table in tables}
        inner = [entry for entry in entries if entry.is_dir()]
        if any(found.values()) or len(inner) != 1:
            taken = {file.name for candidates in found.values() for file in candidates}
            return Found(found, [entry.name for entry in entries if entry.name not in taken])
        folder = inner[0]


def is_litter(name: str) -> bool:
    """What macOS, Office and copying tools leave beside the real files."""
    return name.startswith((".", "~$", "__MACOSX")) or name.endswith((".part", ".partial", ".tmp", ".crdownload"))


def open_zip(source: object, name: str) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(source)  # type: ignore[call-overload]
    except zipfile.BadZipFile:
        kind = "workbook" if name.lower().endswith(".xlsx") else "zip; an extract is a folder or a zip of eight tables"
        raise DataError(f"{name} is not a whole {kind}. If it is cut off, copy it again.") from None
    members = archive.infolist()
    if len(members) > MAX_ZIP_MEMBERS:
        raise DataError(f"{name} has {len(members):,} members; the limit is {MAX_ZIP_MEMBERS:,}.")
    if len({member.filename for member in members}) < len(members):
        raise DataError(f"{name} has two members with the same name. Pack it again.")
    if any(member.flag_bits & 1 for member in members):
        raise DataError(f"{name} needs a password. Unpack it yourself, and use the folder.")
    check_expansion(name, sum(m.compress_size for m in members), sum(m.file_size for m in members))
    return archive


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(EXPANSION_ALLOWANCE, MAX_EXPANSION * packed):
        raise DataError(
            f"{name} unpacks to over {MAX_EXPANSION} times its size, the limit. If it is real, unpack it first."
        )


def _matching(table: Table, own_name: str | None, files: list[File]) -> list[File]:
    patterns = [own_name.lower().replace("[", "[[]")] if own_name else table.file_names
    return [
        file
        for file in files
        if (own_name or ENDING.search(file.name))
        and any(fnmatchcase(name.lower(), p) for p in patterns for name in (file.name, ENDING.sub("", file.name)))
    ]
