"""Which extracts in the landing area are due. The sensor, the schedule and a bare `berka run` all ask here."""

import math
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from orchestration.config.settings import Settings
from orchestration.errors import UsageError
from orchestration.extracts.decisions import Decisions
from orchestration.extracts.extract import Extract, as_of_date, register
from orchestration.extracts.find import find_files, is_litter
from orchestration.home import Home
from orchestration.home.fingerprint import Fingerprint
from orchestration.home.record import Record


@dataclass
class Scan:
    due: list[tuple[Extract, Fingerprint]] = field(default_factory=list)
    """Oldest first."""
    waiting: list[str] = field(default_factory=list)
    """A sentence for each extract that is not ready."""


def landed(home: Home) -> list[Path]:
    paths = sorted(path for path in home.landing.glob("*") if not is_litter(path.name))
    return [path for path in paths if path.is_dir() or path.suffix.lower() == ".zip"]


class _OutOfTimeError(Exception):
    pass


class _TimedRecord(Record):
    """Only reading new files uses up its time, so every scan gets further than the last."""

    def __init__(self, home: Home, seconds: float) -> None:
        super().__init__(home)
        self.seconds = seconds

    def memo(self, subject: str, signature: str, compute: Callable[[], str]) -> str:
        def timed() -> str:
            if self.seconds < 0:
                raise _OutOfTimeError
            start, value = time.monotonic(), compute()
            self.seconds -= time.monotonic() - start
            return value

        return super().memo(subject, signature, timed)


def scan(home: Home, settings: Settings, patient: bool, seconds: float = math.inf) -> Scan:
    """With `patient`, extracts that may still be arriving are left for later.

    If hashing and dating new extracts takes over `seconds`, none is due yet, because the oldest may still be unread.
    """
    try:
        return _scan(home, _TimedRecord(home, seconds), settings, patient)
    except _OutOfTimeError:
        return Scan(waiting=["New extracts are being read, to find the oldest. The next tick goes on."])


def _scan(home: Home, record: Record, settings: Settings, patient: bool) -> Scan:
    known, decisions, result = record.locations(), Decisions(home, settings, record), Scan()
    for path in landed(home):
        try:
            extract = register(home, path, known=known)
            if patient and _quiet_seconds(path) < settings.automation.settle_seconds:
                result.waiting.append(f"{extract.name} is still changing.")
            elif decisions.is_due(extract):
                if patient and (lacks := _still_arriving(extract, settings)):
                    result.waiting.append(f"{extract.name} still lacks {lacks}.")
                else:
                    result.due.append((extract, decisions.fingerprint(extract)))
        except OSError as error:
            result.waiting.append(f"{path.name} cannot be read: {error.strerror}.")
        except UsageError as error:
            result.waiting.append(str(error))
    if len(result.due) > 1:
        result.due.sort(key=lambda due: (as_of_date(due[0], record, settings), _changed(due[0].path, "st_mtime")))
    return result


def _still_arriving(extract: Extract, settings: Settings) -> str:
    """What it lacks. After long enough it is not arriving but incomplete, and a failed run is the way to say so."""
    if _quiet_seconds(extract.path) >= settings.automation.incomplete_seconds:
        return ""
    if extract.path.is_dir():
        return ", ".join(find_files(extract.path, settings).missing)
    return "" if zipfile.is_zipfile(extract.path) else "the end of its zip"


def _quiet_seconds(path: Path) -> float:
    return time.time() - _changed(path, "st_ctime")


def _changed(path: Path, clock: str) -> float:
    return max(getattr(each.stat(), clock) for each in (list(path.rglob("*")) or [path]))
