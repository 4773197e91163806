"""The state of one run: its extract, settings and active model, and the results of its steps. Knows no Dagster."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from orchestration.config import package
from orchestration.config.settings import READING, Settings, load_settings
from orchestration.extracts.decisions import attempt_digest
from orchestration.extracts.extract import Extract, from_key
from orchestration.home import Home
from orchestration.home.fingerprint import Fingerprint
from orchestration.home.record import Outcome, Record
from orchestration.home.releases.lineage import current_release, require_release
from orchestration.home.releases.models import NamedModel, load_model
from orchestration.home.releases.release import Release
from orchestration.home.work import claim


@dataclass
class Build:
    """Made while the run holds the home's lock. Lazy, so that a problem fails a step and not the run's setup."""

    home: Home
    key: str
    refit: bool = False
    from_release: bool = False
    """Start from the current release's features, and not from files."""
    accept_changes: bool = False
    scheduler: str | None = None
    publishes: bool = True
    progress: Callable[[str], object] = lambda _: None
    _results: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def settings(self) -> Settings:
        today = load_settings(self.home.settings_file)
        if not self.from_release:
            return today
        # The features are not read again, so the release must not claim today's way of reading them.
        then = require_release(self.home).manifest["settings"]
        reading = Settings.model_validate({section: then[section] for section in READING})
        return today.model_copy(update={section: getattr(reading, section) for section in READING})

    @cached_property
    def extract(self) -> Extract:
        return from_key(self.home, self.key)

    @cached_property
    def hashes(self) -> dict[str, str]:
        if self.from_release:
            return require_release(self.home).manifest["extract"]["hashes"]
        return self.extract.hashes(Record(self.home), self.settings)

    @cached_property
    def fingerprint(self) -> Fingerprint:
        today = Fingerprint.of(self.key, self.hashes, self.settings)
        return (
            replace(today, sql=Fingerprint.of_release(require_release(self.home)).sql) if self.from_release else today
        )

    @cached_property
    def current(self) -> Release | None:
        return current_release(self.home)

    @cached_property
    def active(self) -> NamedModel | None:
        return load_model(self.current) if self.current else None

    @cached_property
    def work(self) -> Path:
        return claim(self.home, self.key)

    @cached_property
    def data_basis(self) -> str:
        # Bronze's views hold the work folder's path.
        return package.digest(self.fingerprint.features_digest, self.work)

    @cached_property
    def model_basis(self) -> str:
        libraries = [version(name) for name in ("scikit-learn", "pandas")]  # Results are kept as pickles.
        previous = self.current.id if self.current else None
        return package.digest(self.fingerprint.digest, previous, self.refit, self.from_release, libraries)

    def save(self, step: str, result: object) -> None:
        self._results[step] = result
        (self.work / "steps").mkdir(parents=True, exist_ok=True)
        with (self.work / f"steps/{step}.pickle").open("wb") as file:
            pickle.dump(result, file, pickle.HIGHEST_PROTOCOL)

    def load(self, step: str) -> Any:
        if step not in self._results:
            with (self.work / f"steps/{step}.pickle").open("rb") as file:
                self._results[step] = pickle.load(file)
        return self._results[step]

    def record(self, outcome: Outcome, release_id: str = "", message: str = "") -> None:
        attempt = attempt_digest(self.fingerprint, self.hashes)
        Record(self.home).add(outcome, self.key, self.fingerprint.files, attempt, release_id, message)
