"""What a home has already decided about an extract, and so whether it is due without anyone asking for it."""

from dataclasses import replace
from functools import cached_property

from orchestration.config import package
from orchestration.config.settings import Settings, stored_settings
from orchestration.extracts.extract import Extract, as_of_date
from orchestration.home import Home
from orchestration.home.fingerprint import Fingerprint, files_digest
from orchestration.home.history import History, history_digest
from orchestration.home.record import Entry, Record
from orchestration.home.releases.ancestry import NEVER_PUBLISHED, ROLLED_BACK, current_release, release_by_id, states
from orchestration.home.releases.release import Release


def attempt_digest(fingerprint: Fingerprint, hashes: dict[str, str], history: str = "") -> str:
    """A rejection holds until this changes. The files' names count, because renaming one may be the remedy.

    The history's digest follows if the extract did not join it.
    """
    return f"{package.digest(fingerprint.digest, hashes)} {history}".strip()


class Decisions:
    def __init__(self, home: Home, settings: Settings, record: Record) -> None:
        self.home, self.settings, self.record, self.current = home, settings, record, current_release(home)
        self.states = {release: state for release, state in states(home).items() if state != NEVER_PUBLISHED}
        self.today = Fingerprint.of(home, "", {}, settings)
        self.entries, self.locations = self.record.entries(), self.record.locations()

    def fingerprint(self, extract: Extract) -> Fingerprint:
        return replace(self.today, files=files_digest(extract.key, extract.hashes(self.record, self.settings)))

    def is_due(self, extract: Extract) -> bool:
        hashes, fingerprint = extract.hashes(self.record, self.settings), self.fingerprint(extract)
        attempt = attempt_digest(fingerprint, hashes)
        if fingerprint.is_published_in(self.current) or self._is_rejected(extract, attempt):
            return False
        files = {fingerprint.files, *self._as_version_0_1_knew_it(extract)}
        made = [release for release in self.states if self._files[release] in files]
        if not made:
            return True
        if ROLLED_BACK in (self.states[made[-1]], list(self.states.values())[-1]):
            return False  # A rollback stands until a person or a new extract moves it.
        if self.current and Fingerprint.of_release(self.current).files in files:
            # New settings rerun the current extract, and no other.
            return self.settings.differs_from(stored_settings(self.current.manifest["settings"]))
        return self._is_restored(extract, made)

    @cached_property
    def _history(self) -> str:
        return history_digest(self.current)

    @cached_property
    def _files(self) -> dict[Release, str | None]:
        """What each release was made from. The record still knows if its manifest is damaged."""
        recorded = {entry.release_id: entry.files for entry in self.entries if entry.outcome == "published"}
        return {r: files_digest(**_made_from(r)) if r.has_manifest else recorded.get(r.id) for r in self.states}

    def _as_version_0_1_knew_it(self, extract: Extract) -> list[str]:
        """It hashed zip and gzip files without unpacking them."""
        names = [name for release in self.states if release.has_manifest for name in _made_from(release)["hashes"]]
        if not any(name.lower().endswith((".zip", ".gz")) for name in names):
            return []
        return [files_digest(extract.key, extract.packed_hashes(self.record, self.settings))]

    def _is_restored(self, extract: Extract, made: list[Release]) -> bool:
        """Other files were published under this name since, and now the earlier ones are back."""
        in_use = [release for release, state in self.states.items() if state != ROLLED_BACK and release.has_manifest]
        same_name = [release for release in in_use if _made_from(release)["key"] == extract.key]
        return bool(same_name) and same_name[-1] not in made and any(release in made for release in same_name)

    def _is_rejected(self, extract: Extract, attempt: str) -> bool:
        return any(
            entry.outcome == "rejected"
            and entry.attempt.partition(" ")[0] == attempt
            and (entry.extract == extract.key or self._was_renamed(entry))
            and self._still_applies(entry)
            and not self._may_join_now(extract, entry)
            for entry in self.entries
        )

    def _may_join_now(self, extract: Extract, rejection: Entry) -> bool:
        """The history that it did not join has changed, and still lacks its last days.

        Once other extracts have brought those days, this one is stale, and would undo them as a correction.
        """
        then, history = rejection.attempt.partition(" ")[2], History.of(self.current)
        if then in ("", self._history):
            return False
        return history is None or str(history.last_date) < as_of_date(extract, self.record, self.settings)

    def _was_renamed(self, entry: Entry) -> bool:
        return entry.extract in self.locations and not self.locations[entry.extract].exists()

    def _still_applies(self, rejection: Entry) -> bool:
        """Not if it was compared with a release that has been rolled back, or with a model that has been replaced."""
        if not (rejection.release_id and self.current):
            return True
        then = release_by_id(self.home, rejection.release_id)
        is_in_use = self.states.get(then, ROLLED_BACK) != ROLLED_BACK and then.has_manifest
        return is_in_use and then.manifest["model_id"] == self.current.manifest["model_id"]


def _made_from(release: Release) -> dict:
    return {name: release.manifest["made_from"][name] for name in ("key", "hashes")}
