"""An extract's identity: its name in the home, the date it is cut at, and the hashes of its files."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from orchestration.config import package
from orchestration.config.settings import Settings
from orchestration.errors import DataError, UsageError
from orchestration.extracts.find import find_files
from orchestration.home import Home
from orchestration.home.record import Record
from orchestration.readers.archives import DAMAGE, File, open_file


@dataclass(frozen=True)
class Extract:
    name: str
    path: Path
    cut: date | None = None

    @property
    def key(self) -> str:
        """Its Dagster partition, and the name of its work folder."""
        return f"{self.name}@{self.cut}" if self.cut else self.name

    def hashes(self, record: Record, settings: Settings) -> dict[str, str]:
        """SHA-256 by the name of each table's file, also inside a zip. A file is read again only after a change."""
        with suppress(DataError, *DAMAGE):
            return {part.name: self._hash(record, part.file) for part in find_files(self.path, settings).content}
        return self.packed_hash(record)  # A zip that cannot be opened. Its run will say why.

    def packed_hash(self, record: Record) -> dict[str, str]:
        return {self.path.name: self._hash(record, self.path)}

    def _hash(self, record: Record, file: File) -> str:
        # The change time cannot be set back, as copying tools do with the modification time.
        stat = (file if isinstance(file, Path) else self.path).stat()
        signature = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"
        return record.memo(f"hash {str(file)!a}", signature, lambda: package.stream_hash(open_file(file)))


def register(home: Home, path: Path, cut: date | None = None, known: dict[str, Path] | None = None) -> Extract:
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
            return Extract(name, path, cut)
    name = _safe_name(path.name if path.is_dir() else re.sub(r"(?i)\.zip$", "", path.name))
    if name in known and known[name].exists():
        name = f"{name}-{package.digest(path)[:6]}"
    record.remember(name, path)
    known[name] = path
    return Extract(name, path, cut)


def from_key(home: Home, key: str) -> Extract:
    name, _, cut = key.partition("@")
    landed = home.landing / name
    path = Record(home).locations().get(name, landed if landed.exists() else home.landing / f"{name}.zip")
    if name != _safe_name(name) or not path.exists():
        raise UsageError(f"There is no extract {name!r}: nothing is at {path}.")
    return Extract(name, path, parse_cut(cut) if cut else None)


def from_argument(home: Home, text: str, cut: date | None) -> Extract:
    """A path, or the name of an extract that the home knows."""
    for path in (Path(text).expanduser(), home.landing / text, home.landing / f"{text}.zip"):
        if path.exists():
            return register(home, path, cut)
    if text.partition("@")[0] not in Record(home).locations():
        raise UsageError(f"There is no folder or zip {text}, and no extract of that name in {home.landing}.")
    known = from_key(home, text)
    return Extract(known.name, known.path, cut or known.cut)


def parse_cut(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise UsageError(f"The as-of date {text!r} is not a date. Write it as YYYY-MM-DD.") from None


def _safe_name(name: str) -> str:
    """Fit to be a folder's name and a partition key."""
    return re.sub(r"[^\w.+ -]|^\.|\.(?=\.)", "_", name)[:100] or "extract"
