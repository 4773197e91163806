"""berka.toml: every setting, its default and its meaning."""

import csv
import difflib
import tomllib
import zoneinfo
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ByteSize, Field, ValidationError, ValidationInfo, field_validator, model_validator

from ml.settings import DriftSettings, EvidenceSettings, FitSettings, NameRule, OutlierSettings, Section
from orchestration.config import package
from orchestration.config.features import MODEL_FEATURES, catalogue, flags
from orchestration.config.tables import described_tables
from orchestration.errors import UsageError

# The sections that the features depend on.
READING = {"input", "tables", "codes", "checks"}
# The sections that no result depends on. A release does not record them.
OPERATING = {"automation", "pull", "resources"}
# Stands for the value in the lines that an error offers. Only the user knows it, so pasted unchanged they do not run.
FILL_IN = '"?"'
# The context of a validation in which features may come from the user's own dbt models. A run then checks them.
ANY_FEATURE = {"features": "any"}


def _known_time_zone(name: str) -> str:
    _require_known([name], zoneinfo.available_timezones(), "time zone")
    return name


TimeZone = Annotated[str, AfterValidator(_known_time_zone)]


class ModelSettings(FitSettings):
    features: tuple[str, ...] = Field(default=MODEL_FEATURES, min_length=1, description="The model's inputs, in order.")
    min_observed_months: int = Field(default=3, ge=1, description="An account observed for less is not segmented.")
    window_months: int | None = Field(
        default=None, ge=1, description="The features cover this many calendar months. Unset, the whole history."
    )
    dormant_months: int = Field(
        default=6, ge=1, description="An account is dormant after so long without a transaction by its customer."
    )
    segment_dormant: bool = Field(default=False, description="Dormant accounts get a segment, and are part of a fit.")

    @model_validator(mode="after")
    def _window_is_long_enough(self) -> Self:
        if self.window_months and self.window_months < self.min_observed_months:
            raise ValueError(f"window_months is under min_observed_months ({self.min_observed_months})")
        return self

    @field_validator("features")
    @classmethod
    def _features_exist(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if info.context is not ANY_FEATURE:
            _require_known(names, catalogue(), "feature")
        if len(set(names)) < len(names):
            raise ValueError("a feature is listed twice")
        return names

    @property
    def definition(self) -> dict[str, Any]:
        """What cannot change without a refit."""
        return {
            "features": list(self.features),
            "method": self.method,
            "k": self.k,
            "transform": self.transform,
            "window_months": self.window_months,
        }


class Spelling(Section):
    encoding: str = Field(
        default="utf-8-sig", description="The files' encoding, by its name in Python, such as `cp1250`."
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(default=None, description="Decides where the dates cannot.")
    decimal_mark: Literal[".", ","] | None = Field(default=None, description="Decides where the numbers cannot.")
    timezone: TimeZone | None = Field(
        default=None, description="The bank's time zone, such as `Europe/Prague`, for dates that are stored as moments."
    )

    @field_validator("encoding")
    @classmethod
    def _encoding_exists(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError(f"there is no encoding {name!r}") from None
        return name


class InputSettings(Spelling):
    history_from: date | None = Field(
        default=None, description="Observe accounts from this day, and accept the balances that they carry in."
    )


class TableSettings(Spelling):
    file: str | None = Field(
        default=None, description="The file's name, with or without its ending; `*` matches any text."
    )
    columns: dict[str, str] = Field(
        default={}, description='Your header for a column: `columns = { amount = "castka" }`.'
    )
    header: tuple[str, ...] = Field(
        default=(), description="The columns' names in order, for a file with no header row."
    )
    absent: bool = Field(default=False, description="The bank does not have this table. Not for `account` and `trans`.")
    whole: bool = Field(
        default=False, description="The file is whole, although it has exactly as many rows as a sheet holds."
    )


class CheckSettings(Section):
    incomplete_share: float = Field(
        default=0.01, ge=0, le=1, description="Accounts that may have missing transactions with only a warning."
    )
    silent_share: float = Field(
        default=0.05,
        ge=0,
        le=1,
        description="Accounts that may be over 3 months old and have no transaction (10 always may).",
    )


class AutomationSettings(Section):
    sensor: bool = Field(default=True, description="Whether the sensor starts switched on.")
    sensor_interval_seconds: int = Field(default=10, ge=1, description="How often it looks at the landing area.")
    settle_seconds: float = Field(
        default=30, ge=0, description="An extract waits until no file has changed for this long."
    )
    incomplete_seconds: float = Field(
        default=600, ge=0, description="One that lacks a table waits this long, then fails."
    )
    cron: str = Field(default="0 6 * * *", description="When the schedule looks at it.")
    timezone: TimeZone = Field(default="UTC", description="The schedule's time zone, such as `Europe/Prague`.")
    fresh_days: int = Field(default=45, ge=2, description="Dagster marks the release stale after this many days.")


class PullSettings(Section):
    url: str | None = Field(
        default=None, description="The database, as in `postgresql://USER@HOST/NAME`. With it, a schedule pulls."
    )
    cron: str = Field(default="0 5 * * *", description="When it does, in the time zone under `[automation]`.")
    tables: dict[str, str] = Field(default={}, description='A table or view to read: `tables.trans = "core.postings"`.')
    queries: dict[str, str] = Field(default={}, description='A query to read instead: `queries.card = "select ..."`.')
    overlap_days: int = Field(default=7, ge=1, description="Known days that are pulled again, for late corrections.")

    @model_validator(mode="after")
    def _tables_exist(self) -> Self:
        _require_known([*self.tables, *self.queries], described_tables(), "table")
        if both := self.tables.keys() & self.queries.keys():
            raise ValueError(f"{min(both)} has both a table and a query")
        return self


class ResourceSettings(Section):
    workers: int | None = Field(default=None, ge=1, description="Processes that run the fits. Unset, one per core.")
    memory_limit: ByteSize = Field(
        default=ByteSize(2 * 10**9), description='Past this, DuckDB spills to disk: `"8GB"`.'
    )
    scheduler: str | None = Field(
        default=None, description="A Dask scheduler's address, to read a large extract and run the fits on its cluster."
    )


class Settings(Section):
    input: InputSettings = InputSettings()
    tables: dict[str, TableSettings] = Field(default={})
    codes: dict[str, dict[str, str]] = Field(default={})
    checks: CheckSettings = CheckSettings()
    model: ModelSettings = ModelSettings()
    evidence: EvidenceSettings = EvidenceSettings()
    outliers: OutlierSettings = OutlierSettings()
    drift: DriftSettings = DriftSettings()
    names: dict[str, NameRule] = Field(default={}, validate_default=True)
    automation: AutomationSettings = AutomationSettings()
    pull: PullSettings = Field(default_factory=PullSettings)
    resources: ResourceSettings = ResourceSettings()

    def table(self, name: str) -> TableSettings:
        """One table's settings, with those of `[input]` where it has none of its own."""
        own = self.tables.get(name, TableSettings()).model_dump(exclude_unset=True)
        return TableSettings(**{**self.input.model_dump(exclude={"history_from"}), **own})

    @property
    def reading_digest(self) -> str:
        return package.digest(self.model_dump(mode="json", include=READING))

    @property
    def model_digest(self) -> str:
        """Of the other settings that a release depends on. The order of the names is one of them."""
        return package.digest(self.model_dump(mode="json", exclude=READING | OPERATING), list(self.names))

    def differs_from(self, stored: "Settings") -> bool:
        """In what a release depends on. A built-in text that an upgrade has reworded is no new setting."""
        names, built_in = dict(stored.names), Settings().names
        for key, text in product(names.keys() & self.names.keys() & built_in.keys(), ("relevance", "limitations")):
            if (today := getattr(self.names[key], text)) == getattr(built_in[key], text):
                names[key] = names[key].model_copy(update={text: today})
        then = stored.model_copy(update={"names": names})
        return (self.reading_digest, self.model_digest) != (then.reading_digest, then.model_digest)

    @model_validator(mode="before")
    @classmethod
    def _nothing_is_left_open(cls, given: Any) -> Any:
        if key := next(_left_open(given), None):
            raise ValueError(f"{key} is still {FILL_IN}; fill in its value")
        return given

    @field_validator("names", mode="before")
    @classmethod
    def _extend_catalogue(cls, own: Any) -> Any:
        if not isinstance(own, dict) or not all(isinstance(rule, dict) for rule in own.values()):
            return own
        built_in = tomllib.loads((package.HERE / "config/names.toml").read_text("utf-8"))
        return {key: {**built_in.get(key, {}), **own.get(key, {})} for key in built_in | own}

    @model_validator(mode="after")
    def _references_hold(self) -> Self:
        _check_tables(self.tables)
        _check_codes(self.codes)
        _check_names(self.names, self.model.features)
        return self


def load_settings(path: Path) -> Settings:
    for other in [] if path.exists() else path.parent.glob("*"):
        if other.name.lower() in (path.name, f"{path.name}.txt"):  # Notepad adds that ending, and hides it.
            raise UsageError(f"{other} would be ignored. Rename it to {path.name}.")
    try:
        has_user_models = package.dbt_files(path.with_name("dbt"))
        return Settings.model_validate(_read_toml(path), context=ANY_FEATURE if has_user_models else None)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    except ValidationError as error:
        raise UsageError(f"{path}: {describe_invalid(error)}") from None


def load_automation_settings(path: Path) -> tuple[AutomationSettings, PullSettings]:
    """Never fails, so that a mistake in the file cannot take the UI's rollback away. Every run reports the mistake."""
    try:
        given = _read_toml(path)
        automation = AutomationSettings.model_validate(given.get("automation", {}))
        return automation, PullSettings.model_validate(given.get("pull", {}))
    except ValueError:
        return AutomationSettings(sensor=False), PullSettings()


def stored_settings(saved: dict[str, Any]) -> Settings:
    """From a release's manifest."""
    return Settings.model_validate(saved, context=ANY_FEATURE)


def _read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}


def describe_invalid(error: ValidationError) -> str:
    sentences = []
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            sentences.append(f"there is no setting {key}; {_nearest_setting(key)}docs/settings.md lists them all.")
        else:
            got = f" (got {problem['input']!r})" if problem["type"] not in ("value_error", "missing") else ""
            sentences.append(f"{key + ': ' if key else ''}{problem['msg'].removeprefix('Value error, ')}{got}.")
    return "\n".join(sentences)


def _nearest_setting(key: str) -> str:
    """One of the same name in another section, or else one that is spelt almost alike."""
    sections = Settings().model_dump()
    known = [*sections, *(f"{section}.{name}" for section, values in sections.items() for name in values)]
    misplaced = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]]
    return next((f"try {name}. " for name in misplaced or difflib.get_close_matches(key, known, cutoff=0.8)), "")


def _left_open(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _left_open(inner, f"{key}.{name}" if key else name)
    elif value in ("?", ["?"]):
        yield key


def _check_tables(tables: dict[str, TableSettings]) -> None:
    described = described_tables()
    _require_known(tables, described, "table")
    for name, table in tables.items():
        _require_known(table.columns, described[name].columns, f"column of {name}")
        if len(set(table.columns.values())) < len(table.columns):
            raise ValueError(f"two columns of {name} have the same header")
        if table.absent and described[name].essential:
            raise ValueError(f"the table {name} cannot be absent")


def _check_codes(codes: dict[str, dict[str, str]]) -> None:
    known = list(csv.DictReader((package.DBT_PROJECT / "seeds/codes.csv").read_text("utf-8").splitlines()))
    _require_known(codes, {row["field"] for row in known}, "kind of code")
    for field, meanings in codes.items():
        _require_known(meanings.values(), {row["meaning"] for row in known if row["field"] == field}, field)
        spellings: dict[str, str] = {}
        for code, meaning in meanings.items():
            if spellings.setdefault(" ".join(code.upper().replace("_", " ").split()), meaning) != meaning:
                raise ValueError(f"the code {code!r} has two meanings; case and spaces do not tell codes apart")


def _check_names(rules: dict[str, NameRule], features: tuple[str, ...]) -> None:
    statistics = [f"median_{name}" for name in {*catalogue(), *features}] + [f"rate_{name}" for name in flags()]
    for rule in rules.values():
        _require_known(rule.statistics, statistics, "statistic")
    if len({rule.name for rule in rules.values()}) < len(rules):
        raise ValueError("two entries of [names] have the same name")


def _require_known(names: Iterable[str], known: Collection[str], kind: str) -> None:
    for name in names:
        if name not in known:
            choices = sorted(known) if len(known) <= 12 else difflib.get_close_matches(name, known, cutoff=0.3)
            raise ValueError(f"{name!r} is not a known {kind}; try {', '.join(choices) or 'another'}")
