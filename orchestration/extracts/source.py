"""What one run is made from: an extract's files, or the features of the current release, and the settings."""

from dataclasses import dataclass, replace

from orchestration.config.settings import READING, Settings, load_settings, stored_settings
from orchestration.errors import UsageError
from orchestration.extracts.extract import from_key
from orchestration.home import Home
from orchestration.home.fingerprint import Fingerprint
from orchestration.home.record import Record
from orchestration.home.releases.ancestry import require_release


@dataclass(frozen=True)
class Source:
    key: str
    hashes: dict[str, str]
    settings: Settings
    fingerprint: Fingerprint
    is_promotion: bool = False


def source_of_files(home: Home, key: str) -> Source:
    settings = load_settings(home.settings_file)
    hashes = from_key(home, key).hashes(Record(home), settings)
    return Source(key, hashes, settings, Fingerprint.of(home, key, hashes, settings))


def source_of_release(home: Home, key: str) -> Source:
    release = require_release(home)
    if release.extract != key:
        raise UsageError(f"A promotion is for the current release's extract, which is {release.extract} and not {key}.")
    # The files are not read again, so the new release must not claim today's way of reading them.
    then, extract = stored_settings(release.manifest["settings"]), release.manifest["extract"]
    settings = load_settings(home.settings_file).model_copy(update={name: getattr(then, name) for name in READING})
    fingerprint = replace(Fingerprint.of(home, key, extract["hashes"], settings), sql=extract.get("sql", ""))
    return Source(key, extract["hashes"], settings, fingerprint, is_promotion=True)
