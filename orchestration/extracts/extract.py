"""An extract's identity: its name in the home, the date it is cut at, and the hashes of its files."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from orchestration.config import package
from orchestration.config.settings import Settings
from orchestration.errors import DataError, UsageError
from orchestration.extracts.find import Part, find_files
from orchestration.home import Home
from orchestration.home.record import Record
from orchestration.readers.archives import DAMAGE, File, is_gzipped, open_file, open_unpacked


@dataclass(frozen=True)
class Extract:
    name: str
    path: Path
    as_of: date | None = None

    @property
    def key(self) -> str:
        """Its Dagster partition, and the name of its work folder."""
        return f"{self.name}@{self.as_of}" if self.as_of else self.name

    def hashes(self, record: Record, settings: Settings) -> dict[str, str]:
        """SHA-256 of each table's file once it is unpacked, by name. A file is read again only after a change."""
        with suppress(DataError, *DAMAGE):
            return {
                part.name: self._remembered(
                    record, _unpacked_hash if is_gzipped(part.name) else _packed_hash, part.file
                )
                for part in find_files(self.path, settings).content
            }
        return self.packed_hashes(record, settings)  # A zip that cannot be opened. Its run will say why.

    def packed_hashes(self, record: Record, settings: Settings) -> dict[str, str]:
        """Of the files as they lie on the disk."""
        parts = find_files(self.path, settings).content if self.path.is_dir() else [Part(self.path.name, self.path)]
        return {part.name: self._remembered(record, _packed_hash, part.file) for part in parts}

    def _remembered(self, record: Record, hash_of: Callable[[File], str], file: File) -> str:
        on_disk = file if isinstance(file, Path) else self.path
        return record.file_memo(f"{hash_of.__name__} {str(file)!a}", on_disk, lambda: hash_of(file))


def _packed_hash(file: File) -> str:
    return package.stream_hash(open_file(file))


def _unpacked_hash(file: File) -> str:
    with suppress(DataError, *DAMAGE):
        return package.stream_hash(open_unpacked(file, file.name))
    return _packed_hash(file)  # It is damaged, or too large. Its run will say so.


def register(home: Home, path: Path, as_of: date | None = None, known: dict[str, Path] | None = None) -> Extract:
    """Name the extract at `path` after its folder or zip, unless another extract that still exists has that name."""
    record = Record(home)
    known = record.locations() if known is None else known
    # Only the folder above is resolved, so that a link in the landing area keeps its own name.
    path = Path(os.path.abspath(path))  # noqa: PTH100
    path = path.parent.resolve() / path.name
    if re.search(r"[\ud800-\udfff]", str(path)):  # These stand for bytes that are not UTF-8.
        raise UsageError(f"The path {str(path)!a} is not UTF-8. Rename it.")
    for name, place in known.items():
        if place == path:
            return Extract(name, path, as_of)
    name = safe_name(path.name if path.is_dir() else re.sub(r"(?i)\.zip$", "", path.name))
    if name in known and known[name].exists():
        name = f"{name}-{package.digest(path)[:6]}"
    record.remember(name, path)
    known[name] = path
    return Extract(name, path, as_of)


def from_key(home: Home, key: str) -> Extract:
    name, _, as_of = key.partition("@")
    landed = home.landing / name
    path = Record(home).locations().get(name, landed if landed.exists() else home.landing / f"{name}.zip")
    if name != safe_name(name) or not path.exists():
        raise UsageError(f"There is no extract {name!r}: nothing is at {path}.")
    return Extract(name, path, parse_date(as_of) if as_of else None)


def from_argument(home: Home, text: str, as_of: date | None) -> Extract:
    """A path, or the name of an extract that the home knows."""
    for path in (Path(text).expanduser(), home.landing / text, home.landing / f"{text}.zip"):
        if path.exists():
            return register(home, path, as_of)
    if text.partition("@")[0] not in Record(home).locations():
        raise UsageError(f"There is no folder or zip {text}, and no extract of that name in {home.landing}.")
    known = from_key(home, text)
    return Extract(known.name, known.path, as_of or known.as_of)


def parse_date(text: str, what: str = "as-of date") -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise UsageError(f"The {what} {text!r} is not a date. Write it as YYYY-MM-DD.") from None


def safe_name(name: str) -> str:
    """Fit to be a folder's name and a partition key."""
    return re.sub(r"[^\w.+ -]|^\.|\.(?=\.)", "_", name)[:100] or "extract"


def as_of_date(extract: Extract, record: Record, settings: Settings) -> str:
    """Neither names nor file times tell reliably which extract is older; the last transaction does."""
    if extract.as_of:
        return str(extract.as_of)
    signature = package.digest(extract.hashes(record, settings), settings.reading_digest)
    return record.memo(f"last date {extract.name}", signature, lambda: _read_last_date(extract, settings))


def _read_last_date(extract: Extract, settings: Settings) -> str:
    """Empty for an extract that cannot be read. Its run will say why."""
    from orchestration.extracts.days import last_transaction_date  # Most scans find nothing new, and never need Arrow.

    try:
        return str(last_transaction_date(find_files(extract.path, settings).parts["trans"], settings) or "")
    except (DataError, OSError):
        return ""
