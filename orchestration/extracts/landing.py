"""Which extracts in the landing area are due. The sensor, the schedule and a bare `berka run` all ask here."""

import time
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from orchestration import sql
from orchestration.config import package
from orchestration.config.settings import Settings
from orchestration.config.tables import described_tables
from orchestration.errors import DataError
from orchestration.extracts.extract import Extract, register
from orchestration.extracts.find import find_files, is_litter
from orchestration.home import Home
from orchestration.home.record import Entry, Record
from orchestration.home.releases.release import Release, current_release, number
from orchestration.source import Source


@dataclass
class Sweep:
    names: list[str] = field(default_factory=list)
    """Every extract in the landing area."""
    due: list[Extract] = field(default_factory=list)
    """Oldest first."""
    waiting: list[str] = field(default_factory=list)
    """A sentence for each extract that is not ready."""


def sweep(home: Home, settings: Settings, patient: bool) -> Sweep:
    """With `patient`, extracts that may still be arriving are left for later."""
    record, result = Record(home), Sweep()
    known, digest = record.locations(), settings.digest
    past = _Past(home, [entry for entry in record.entries() if entry.outcome != "failed"], known, current_release(home))
    for path in sorted(home.landing.iterdir()):
        if is_litter(path.name) or not (path.is_dir() or path.suffix.lower() == ".zip"):
            continue
        extract = register(home, path, known=known)
        result.names.append(extract.name)
        try:
            if patient and _quiet_seconds(path) < settings.automation.settle_seconds:
                result.waiting.append(f"{extract.name} is still changing.")
            elif past.is_due(extract.name, package.digest(extract.hashes(record, settings)), digest):
                _queue(result, extract, settings, patient)
        except OSError as error:
            result.waiting.append(f"{extract.name} cannot be read: {error.strerror}.")
    if len(result.due) > 1:
        result.due.sort(key=lambda extract: (_last_date(extract, record, settings), _changed(extract.path, "st_mtime")))
    return result


@dataclass(frozen=True)
class _Past:
    """What the record and the current release say about extracts that were seen before."""

    home: Home
    verdicts: list[Entry]
    locations: dict[str, Path]
    release: Release | None

    def is_due(self, name: str, files: str, settings: str) -> bool:
        same = [entry for entry in self.verdicts if entry.files == files and self._speaks_for(entry, name)]
        if not same:
            return True
        entry = same[-1]
        if entry.outcome == "rejected":
            return entry.settings != settings or self._lost_its_ground(entry)
        if self._is_current(name, files):
            return entry.settings != settings  # New settings apply to the present. They do not reopen the past.
        published = [entry.files for entry in self.verdicts if entry.extract == name and entry.outcome == "published"]
        return entry.outcome == "published" and published[-1:] not in ([], [files])  # An earlier version is back.

    def _speaks_for(self, entry: Entry, name: str) -> bool:
        """A verdict follows its files when they are renamed, and a rollback holds for any copy of them."""
        place = self.locations.get(entry.extract)
        return entry.extract == name or (place is not None and (entry.outcome == "rolled_back" or not place.exists()))

    def _is_current(self, name: str, files: str) -> bool:
        source = Source.of_release(self.release) if self.release else None
        return source is not None and (source.key, package.digest(source.hashes)) == (name, files)

    def _lost_its_ground(self, rejection: Entry) -> bool:
        """It failed against a model that has been replaced, or a release that has been rolled back."""
        if not (rejection.release_id and self.release):
            return False
        then = Release(self.home.releases / rejection.release_id)
        return number(then) > number(self.release) or then.manifest["model_id"] != self.release.manifest["model_id"]


def _queue(result: Sweep, extract: Extract, settings: Settings, patient: bool) -> None:
    if extract.path.is_dir():
        lacks = ", ".join(find_files(extract.path, settings).missing)
    else:
        lacks = "" if zipfile.is_zipfile(extract.path) else "the end of its zip"
    # After long enough it is not arriving but incomplete, and a failed run is the way to say so.
    if lacks and patient and _quiet_seconds(extract.path) < settings.automation.incomplete_seconds:
        result.waiting.append(f"{extract.name} still lacks {lacks}.")
    else:
        result.due.append(extract)


def _quiet_seconds(path: Path) -> float:
    return time.time() - _changed(path, "st_ctime")


def _changed(path: Path, clock: str) -> float:
    return max(getattr(each.stat(), clock) for each in (list(path.rglob("*")) or [path]))


def _last_date(extract: Extract, record: Record, settings: Settings) -> str:
    """Neither names nor file times tell reliably which extract is older; the last transaction does."""
    signature = package.digest(extract.hashes(record, settings), settings.reading_digest)
    return record.memo(f"last date {extract.name}", signature, lambda: _read_last_date(extract, settings))


def _read_last_date(extract: Extract, settings: Settings) -> str:
    """Empty for an extract that cannot be read. Its run will say why."""
    import pyarrow as pa  # Most sweeps find nothing new, and are quicker without these.
    from pyarrow import csv

    from orchestration.extracts.load import read_table

    own = settings.table("trans")
    try:
        file = find_files(extract.path, settings).files["trans"][0]
        dates = [batch["date"].unique() for batch in read_table(described_tables()["trans"], file, own)]
    except (DataError, IndexError, OSError):
        return ""
    with sql.connect() as db:
        db.register("dates", pa.table({"date": pa.chunked_array(dates, pa.string())}))
        db.register("formats", csv.read_csv(package.DBT_PROJECT / "seeds/date_formats.csv"))
        texts = f"""(
            select distinct '' as table_name, '' as column_name, {sql.macros().without_time("date")} as written,
                1 as row_count, ?::varchar as date_order
            from dates
        )"""
        query = f"select max(reading) from ({sql.macros().read_dates(texts, 'formats')})"
        return str(db.execute(query, [own.date_order]).fetchall()[0][0] or "")
