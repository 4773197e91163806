"""What one run is made from: an extract's files, or the features of the current release, and the settings."""

from dataclasses import dataclass, replace
from datetime import date

from orchestration.config import package
from orchestration.config.settings import READING, Settings, load_settings, stored_settings
from orchestration.errors import UsageError
from orchestration.extracts.extract import from_key
from orchestration.home import Home
from orchestration.home.fingerprint import Fingerprint
from orchestration.home.history import History, history_digest
from orchestration.home.record import Record
from orchestration.home.releases.ancestry import current_release, require_release
from orchestration.home.releases.release import Release


@dataclass(frozen=True)
class Source:
    key: str
    hashes: dict[str, str]
    settings: Settings
    fingerprint: Fingerprint
    base: str = ""
    """The digest of the history that the files are added to."""
    history_from: date | None = None
    """If it was given for this run alone."""
    is_promotion: bool = False

    @property
    def features_version(self) -> str:
        """Of all that the features depend on."""
        model = self.settings.model
        return package.digest(self.fingerprint.features_digest, self.base, model.window_months, model.dormant_months)

    def is_published_in(self, release: Release | None, model_id: str | None = None) -> bool:
        return self.fingerprint.is_published_in(release, model_id) and self.has_start_of(History.of(release))

    def has_start_of(self, history: History | None) -> bool:
        """Whether running this would leave the day from which transactions count as it is."""
        if self.history_from:
            return history is not None and history.history_from == self.history_from
        if history and history.made_by_whole and history.made_by == self.fingerprint.files:
            return history.history_from == self.settings.input.history_from
        return True


def source_of_files(home: Home, key: str, history_from: date | None = None) -> Source:
    settings, release = load_settings(home.settings_file), current_release(home)
    hashes = from_key(home, key).hashes(Record(home), settings)
    fingerprint, history = Fingerprint.of(home, key, hashes, settings), History.of(release)
    source = Source(key, hashes, settings, fingerprint, history_from=history_from)
    # Publishing an extract changes the history, but does not outdate what was built from that very extract.
    if history and history.made_by == fingerprint.files and source.has_start_of(history):
        return replace(source, base=history.made_on)
    return replace(source, base=package.digest(history_digest(release), history_from))


def source_of_release(home: Home, key: str) -> Source:
    release = require_release(home)
    if release.extract != key:
        raise UsageError(f"A promotion is for the current release's extract, which is {release.extract} and not {key}.")
    # The files are not read again, so the new release must not claim today's way of reading them.
    then, extract = stored_settings(release.manifest["settings"]), release.manifest["extract"]
    settings = load_settings(home.settings_file).model_copy(update={name: getattr(then, name) for name in READING})
    for name in ("window_months", "dormant_months"):
        if getattr(settings.model, name) != getattr(then.model, name):
            raise UsageError(
                f"The current release's features were built with another {name}. Instead of a promotion, run its "
                "extract again with refit: true in the launchpad."
            )
    fingerprint = replace(Fingerprint.of(home, key, extract["hashes"], settings), sql=extract.get("sql", ""))
    return Source(key, extract["hashes"], settings, fingerprint, is_promotion=True)
