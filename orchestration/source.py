"""What a release is made from, and the digests that say whether two releases are made from the same."""

from dataclasses import dataclass

from orchestration.config import package
from orchestration.config.settings import Settings
from orchestration.extracts.extract import Extract
from orchestration.home import Home
from orchestration.home.record import Record
from orchestration.home.releases.release import Release


@dataclass(frozen=True)
class Source:
    key: str
    hashes: dict[str, str]
    features_digest: str
    """Of everything that the features depend on: the files, the settings for reading them, and the dbt project."""

    @classmethod
    def of_extract(cls, home: Home, extract: Extract, settings: Settings) -> "Source":
        hashes = extract.hashes(Record(home), settings)
        return cls(
            extract.key, hashes, package.digest(extract.key, hashes, settings.reading_digest, package.dbt_digest())
        )

    @classmethod
    def of_release(cls, release: Release) -> "Source":
        extract = release.manifest["extract"]
        return cls(extract["key"], extract["hashes"], extract["features_digest"])

    def identity(self, settings: Settings) -> str:
        """Two runs with the same identity and the same model publish the same tables."""
        return package.digest(self.features_digest, settings.digest, package.code_digest())

    def is_in(self, release: Release | None, settings: Settings) -> bool:
        """Whether the release is made from this source, or has it in its history."""
        dates = release.manifest["history"].values() if release else []
        return self.identity(settings) in [date["identity"] for date in dates]
