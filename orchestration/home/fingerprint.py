"""What a release is made from. Two runs with the same fingerprint and the same model publish the same tables."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Self

from orchestration.config import package
from orchestration.config.settings import Settings, stored_settings
from orchestration.home.paths import Home
from orchestration.home.releases.release import Release


@dataclass(frozen=True)
class Fingerprint:
    """Each field is a digest."""

    files: str
    """The tables' bytes and the date that they are cut at, whatever they are called and however they are packed."""
    reading_settings: str
    sql: str
    model_settings: str
    code: str

    @classmethod
    def of(cls, home: Home, key: str, hashes: Mapping[str, str], settings: Settings) -> Self:
        sql, code = package.dbt_digest(home.user_dbt), package.code_digest()
        return cls(files_digest(key, hashes), settings.reading_digest, sql, settings.model_digest, code)

    @classmethod
    def of_release(cls, release: Release) -> Self:
        """Of the extract that the release describes. Version 0.1 did not record the code apart."""
        extract, settings = release.manifest["extract"], stored_settings(release.manifest["settings"])
        files = files_digest(extract["key"], extract["hashes"])
        sql, code = extract.get("sql", ""), extract.get("code", "")
        return cls(files, settings.reading_digest, sql, settings.model_digest, code)

    @property
    def digest(self) -> str:
        return package.digest(*astuple(self))

    @property
    def features_digest(self) -> str:
        """Of the parts that the features depend on."""
        return package.digest(self.files, self.reading_settings, self.sql)

    def is_published_in(self, release: Release | None, model_id: str | None = None) -> bool:
        """Whether a date of the release's history was made from this; with `model_id`, also by that model."""
        dates = release.manifest["history"].values() if release else []
        return any(date["identity"] == self.digest and model_id in (None, date["model_id"]) for date in dates)


def files_digest(key: str, hashes: Mapping[str, str]) -> str:
    return package.digest(sorted(hashes.values()), key.partition("@")[2])
