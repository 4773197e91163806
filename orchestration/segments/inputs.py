"""What the modelling starts from: the accounts of an extract, and the state of the home."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from ml.monitoring import drift
from orchestration.config import package
from orchestration.config.descriptions import GoldTable
from orchestration.config.features import catalogue
from orchestration.config.settings import Settings
from orchestration.errors import UsageError
from orchestration.extracts.extract import from_key
from orchestration.extracts.find import find_files
from orchestration.extracts.source import Source
from orchestration.home import Home
from orchestration.home.history import History
from orchestration.home.releases.ancestry import ancestry, current_release
from orchestration.home.releases.frames import read_arrow, to_frame
from orchestration.home.releases.models import NamedModel, first_unused_id, load_model
from orchestration.home.releases.release import Release
from orchestration.segments.accounts import Accounts, comparable
from orchestration.segments.user_tables import UserTables
from orchestration.warehouse.gold import read_gold

FEATURE_TABLE, CONTEXT_TABLE = "customer_behavior_features", "account_context"
CHANGES_TABLE, MONTHS_TABLE, YEAR_AGO_TABLE = "behavior_changes", "account_months", "accounts_a_year_ago"


@dataclass(frozen=True)
class Baseline:
    """What a run builds on. It is read once, so that all later steps see the same."""

    source: Source
    release: Release | None
    active: NamedModel | None
    first_unused_id: int
    first_unused_group_id: int
    group_releases: list[Release]
    """For each natural group that the home has published, the last release that had it; the newest first."""
    refit: bool
    accepted_changes: list[str] = field(default_factory=list)

    @property
    def settings(self) -> Settings:
        return self.source.settings

    def is_newer_than(self, accounts: Accounts) -> bool:
        return self.release is not None and self.release.as_of > accounts.as_of


def baseline_version(home: Home, source: Source) -> str:
    """Changes whenever the modelling would have to start again."""
    release = current_release(home)
    return package.digest(source.fingerprint.digest, source.base, release and release.path)


def read_baseline(home: Home, source: Source, refit: bool) -> Baseline:
    release = current_release(home)
    active = load_model(release) if release else None
    unused = first_unused_id(home), first_unused_id(home, "natural_group")
    return Baseline(source, release, active, *unused, _group_releases(home), refit)


def _group_releases(home: Home) -> list[Release]:
    """A group near the limit of the evidence can be missing for a month, and should come back under its id."""
    last: dict[int, Release] = {}
    for release in ancestry(home):
        for group in release.manifest.get("natural_group_ids", []) if release.has_manifest else []:
            last.setdefault(group, release)
    # A damaged file in an old release costs its groups their ids, which is no reason to stop.
    return [release for release in dict.fromkeys(last.values()) if release.is_intact("customer_segments.parquet")]


def accounts_from_work(home: Home, source: Source, user_gold: Mapping[str, GoldTable]) -> Accounts:
    work, settings = home.work / source.key, source.settings.model
    names = FEATURE_TABLE, CONTEXT_TABLE, CHANGES_TABLE, YEAR_AGO_TABLE
    features, context, changes, year_ago = (to_frame(read_gold(work, name)) for name in names)
    (dates,) = read_gold(work, "as_of").to_pylist()
    features = features.set_index("account_id")
    if undescribed := [name for name in features if name not in catalogue()]:
        raise UsageError(f"Describe the feature {undescribed[0]} in dbt_project/models/gold/gold.yml.")
    own = UserTables({name: read_gold(work, name) for name in user_gold}, dict(user_gold))
    is_synthetic = find_files(from_key(home, source.key).path, source.settings).is_synthetic
    features, span = own.join(features, settings.features), (dates["history_from"], dates["corrected_from"])
    return Accounts(features, context, dates["as_of_date"], is_synthetic, settings, own, *span, changes, year_ago)


def accounts_from_release(release: Release, source: Source) -> Accounts:
    features, settings = release.table(FEATURE_TABLE).set_index("account_id"), source.settings.model
    context, history = context_of(release), History.of(release)
    if "has_closed" not in features:  # Format 1 had these in the context only.
        status = context.set_index("account_id")
        features = features.assign(has_closed=status.closed_date.notna(), has_gone_dormant=status.is_dormant)
    if missing := [name for name in catalogue() if name not in features]:
        raise UsageError(f"The current release has no feature {missing[0]}. Run its extract again, with a refit.")
    described = release.user_tables
    own = UserTables({name: read_arrow(release.file(f"{name}.parquet")) for name in described}, described)
    features = own.join(features, settings.features)
    changes, year_ago = (
        release.table(n) if n in release.table_names else None for n in (CHANGES_TABLE, YEAR_AGO_TABLE)
    )
    span = history.history_from if history else None, None
    return Accounts(features, context, release.as_of, release.is_synthetic, settings, own, *span, changes, year_ago)


def context_of(release: Release) -> pd.DataFrame:
    """With the columns that format 1 lacked. It knew no closed accounts and no window."""
    context = release.table(CONTEXT_TABLE)
    if "transactions_to_date" in context:
        return context
    counts = release.table(FEATURE_TABLE).set_index("account_id").transaction_count
    no_dates = pd.Series(index=context.index, dtype=context.opened_date.dtype)
    return context.assign(
        closed_date=no_dates, transactions_to_date=context.account_id.map(counts), last_customer_date=no_dates
    )


def feature_drift(accounts: Accounts, baseline: Baseline) -> pd.DataFrame:
    """With no model yet, the table is empty but has its usual columns."""
    active = baseline.active.model if baseline.active else None
    training = active.training if active else accounts.training
    names = [name for name in (active.features if active else accounts.settings.features) if name in accounts.features]
    if not names:  # The active model rests on features that are gone.
        return feature_drift(accounts, replace(baseline, active=None))
    cohort, then, now = comparable(training, accounts.usable.dropna(subset=names), accounts.settings)
    table = drift.feature_drift(then[names], now[names], baseline.settings.drift)
    table = table.assign(cohort=cohort, model_id=active.model_id if active else "")
    return table if active else table.head(0)
