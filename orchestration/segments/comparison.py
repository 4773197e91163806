"""Does a new extract continue what the home already knows? Every table is compared here, and nowhere else.

The home knows an account by its row in the features and the context of a release.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from math import log, sqrt
from pathlib import Path

import pandas as pd

from orchestration.config.settings import Settings
from orchestration.home import Home
from orchestration.home.fingerprint import Fingerprint
from orchestration.home.history import History
from orchestration.home.releases.ancestry import ancestry, require_release
from orchestration.home.releases.release import Release
from orchestration.segments.accounts import Accounts
from orchestration.segments.inputs import context_of
from orchestration.warehouse.gold import connect_within_limit

COUNTS = {"trans": "transactions_to_date", "card": "card_count", "loan": "loan_count", "order": "standing_order_count"}
VARIETIES = ["operation_diversity", "purpose_diversity"]
# The shares that may end in an ordinary month. Loans run for one to five years, and cards for two to four.
ACCOUNTS_A_MONTH, LOANS_A_MONTH, SERVICES_A_MONTH = 0.015, 0.05, 0.03
# The share that a correction may remove or change, however little time has passed.
CORRECTED = 0.01
# More than this share never ends in the ordinary way, however much time has passed.
MAX_SHARE = 0.7
# Over the usual attrition, this share of the active accounts may fall silent.
FALLING_SILENT = 0.15
# A run of silent accounts is ordinary unless it is less likely than this.
BY_CHANCE = 1e-6
# With this many transactions a month, an account hardly ever has a month without one.
PACE, BUSY = "transactions_per_observed_month", 4
# Each account's transactions up to a date, including those that were reversed only after it.
KNOWN_THEN = """
select account_id, sum(n)::bigint as n
from (
    select account_id, transactions as n from intermediate.monthly_activity where month < $first_of_month
    union all
    select account_id, 1 from silver.transactions where transaction_date between $first_of_month and $day
    union all
    select account_id, 1 from silver.reversals where cancelled_date <= $day and reversal_date > $day
)
group by account_id
"""


@dataclass(frozen=True)
class Difference:
    table: str
    what: str
    lost: pd.Series
    """How many rows each account has lost."""
    known: int
    allowed: float

    @property
    def is_large(self) -> bool:
        return self.lost.sum() > self.allowed

    def __str__(self) -> str:
        examples = ", ".join(map(str, self.lost.index[self.lost > 0][:3]))
        return (
            f"{self.table}: {self.lost.sum():,.0f} of {self.known:,} {self.what}, where {int(self.allowed):,} would be "
            f"ordinary (see account {examples})."
        )


@dataclass(frozen=True)
class Comparison:
    large_changes: list[str]
    """These stop the run."""
    lost_transactions: list[str]
    """Too few, or too doubtful, to stop it."""
    remedy: str = "Export it again in full."


def compare(home: Home, accounts: Accounts, work: Path, settings: Settings) -> Comparison:
    release = _nearest_release(home, accounts.as_of)
    if release is None:
        return Comparison([], [])
    if accounts.is_synthetic != release.is_synthetic:
        kinds = ["synthetic" if each.is_synthetic else "real" for each in (accounts, release)]
        mixed = f"This extract is {kinds[0]}, and the home's data is {kinds[1]}."
        return Comparison([mixed], [], remedy="Give each a home of its own.")
    then = _facts(release.table("customer_behavior_features").set_index("account_id"), context_of(release))
    now = _facts(accounts.features, accounts.context)
    differences, doubts = list(_accounts(then, release.as_of, now, accounts.as_of)), []
    if release.as_of <= accounts.as_of:  # A later release does not know what an account had earlier.
        then, now = then.align(now, join="inner", axis=0)
        of_open = (then[now.closed_date.isna()], release.as_of, now[now.closed_date.isna()], accounts.as_of)
        differences += _services(*of_open)
        if (accounts.as_of - release.as_of).days >= 28:
            many, last, busy = _silences(*of_open)
            differences += [many, last]
            if busy.is_large:
                doubts.append(busy)
        if not _starts_later(accounts, release):
            history = _history(then, release.as_of, work, settings.checks.incomplete_share)
            differences += [history, *_varieties(then, now, release, settings)]
            if history.lost.any() and not history.is_large:
                doubts.append(history)
    large = [str(difference) for difference in differences if difference.is_large]
    if release.as_of != accounts.as_of and not _starts_later(accounts, require_release(home)):
        large += _lower_totals(require_release(home), accounts)
    if not then.index.isin(now.index).any() and not large:
        large.append("account: it has no account in common with the home.")
    return Comparison(large, [str(doubt) for doubt in doubts])


def totals(accounts: Accounts) -> dict[str, int]:
    facts = _facts(accounts.features, accounts.context)
    return {table: int(facts[column].sum()) for table, column in COUNTS.items()}


def _starts_later(accounts: Accounts, release: Release) -> bool:
    """Then the extract counts fewer of the same transactions."""
    history = History.of(release)
    return (accounts.history_from or date.min) > ((history and history.history_from) or date.min)


def _lower_totals(current: Release, accounts: Accounts) -> list[str]:
    """A date that was only added to the history has no release of its own, so its totals are all that is known."""
    known, now = current.manifest["history"].get(str(accounts.as_of), {}).get("totals", {}), totals(accounts)
    return [
        f"{table}: it has {now[table]:,} rows up to {accounts.as_of}, where the home knows of {count:,}."
        for table, count in known.items()
        if count - now[table] > _allowed(count, 0, 0, 2 * CORRECTED)
    ]


def _nearest_release(home: Home, as_of: date) -> Release | None:
    """The newest that is not later than the extract, or else the earliest."""
    nearest = None
    for release in (each for each in ancestry(home) if not each.is_pruned):
        if nearest is None or (release.has_manifest and release.as_of < nearest.as_of):
            nearest = release
        if nearest.as_of <= as_of:
            break
    return nearest


def _facts(features: pd.DataFrame, context: pd.DataFrame) -> pd.DataFrame:
    return features[features.columns.intersection([*COUNTS.values(), *VARIETIES, PACE])].join(
        context.set_index("account_id")
    )


def _accounts(then: pd.DataFrame, then_date: date, now: pd.DataFrame, now_date: date) -> Iterator[Difference]:
    months, due = _months(then_date, now_date), then[then.opened_date <= now_date]
    # Accounts leave as time goes on, so an older extract must have all that a later release knows.
    missing = pd.Series(~due.index.isin(now.index), due.index)
    yield _difference("account", "accounts are missing", missing, ACCOUNTS_A_MONTH, max(months, 0))
    then, now = then.align(now, join="inner", axis=0)
    yield _difference("account", "accounts have another opening date", then.opened_date != now.opened_date)
    aged = (now.age - then.age - months / 12).abs() > 1.1
    is_other = _differs(then.client_id, now.client_id) | _differs(then.gender, now.gender) | aged.fillna(False)
    is_other &= now.closed_date.isna()
    yield _difference("client and disp", "accounts have another owner, or none", is_other, 0.005, abs(months))
    yield _difference("district", "accounts have lost their district", then.district.notna() & now.district.isna())


def _history(then: pd.DataFrame, then_date: date, work: Path, incomplete_share: float) -> Difference:
    with connect_within_limit(work) as db:
        dates = {"day": then_date, "first_of_month": then_date.replace(day=1)}
        counts = db.execute(KNOWN_THEN, dates).df().set_index("account_id").n
    has_fewer = then.transactions_to_date > counts.reindex(then.index, fill_value=0)
    what = f"accounts have fewer transactions up to {then_date} than before"
    return Difference("trans", what, has_fewer, len(then), incomplete_share * len(then))


def _varieties(then: pd.DataFrame, now: pd.DataFrame, release: Release, settings: Settings) -> Iterator[Difference]:
    # Under other settings codes may mean otherwise, and a window forgets kinds as it moves on.
    has_same_codes = Fingerprint.of_release(release).reading_settings == settings.reading_digest
    if has_same_codes and settings.model.window_months is None:
        has_fewer = (now[VARIETIES] < then[VARIETIES]).any(axis=1)
        yield _difference("trans", "accounts have lost an operation or a purpose", has_fewer)


def _silences(then: pd.DataFrame, then_date: date, now: pd.DataFrame, now_date: date) -> Iterator[Difference]:
    """Of all active accounts, of the last ones by id, and of the busy ones.

    A period that has lost whole accounts still adds up, so their silence is the only sign.
    """
    months, silent = _months(then_date, now_date), f"have no transaction since {then_date}"
    was_active = (then.last_transaction_date > then_date - pd.Timedelta(days=31)).fillna(False)
    is_silent = (now.last_transaction_date <= then_date).fillna(True)[was_active].astype(bool).sort_index()
    yield _difference("trans", f"active accounts {silent}", is_silent, ACCOUNTS_A_MONTH, months, FALLING_SILENT)
    is_last = is_silent[::-1].cummin()[::-1]
    usual = (is_silent[~is_last].sum() + 1) / ((~is_last).sum() + 2)
    what = f"active accounts, the last by id as in a file that is cut off, {silent}"
    yield Difference("trans", what, is_last.astype(int), len(is_last), max(2, log(BY_CHANCE) / log(usual)))
    is_busy = (then[PACE] >= BUSY).fillna(False)
    yield _difference("trans", f"busy accounts {silent}", is_silent[is_busy[is_silent.index]], ACCOUNTS_A_MONTH, months)


def _services(then: pd.DataFrame, then_date: date, now: pd.DataFrame, now_date: date) -> Iterator[Difference]:
    months = _months(then_date, now_date)
    has_ended = then.loan_status.isin(["repaid", "ended_unpaid"])
    for table, what, before, after, rate in (
        ("card", "cards", then.card_count, now.card_count, SERVICES_A_MONTH),
        ("loan", "loans", then.loan_count.mask(has_ended, 0), now.loan_count, LOANS_A_MONTH),
        ("order", "standing orders", then.standing_order_count, now.standing_order_count, SERVICES_A_MONTH),
    ):
        known, lost = int(before.sum()), (before - after).clip(lower=0)
        yield Difference(table, f"{what} are missing", lost, known, _allowed(known, rate, months, CORRECTED))


def _difference(
    table: str, what: str, is_lost: pd.Series, rate: float = 0, months: float = 0, at_once: float = CORRECTED
) -> Difference:
    return Difference(table, what, is_lost.astype(int), len(is_lost), _allowed(len(is_lost), rate, months, at_once))


def _allowed(known: int, rate: float, months: float, at_once: float) -> float:
    """The expected loss, and two and a half standard deviations of chance. A single row is always ordinary."""
    share = 1 - (1 - at_once) * (1 - rate) ** months
    return max(1, min(known * share + 2.5 * sqrt(known * share * (1 - share)), MAX_SHARE * known))


def _differs(then: pd.Series, now: pd.Series) -> pd.Series:
    return then.notna() & (then != now).fillna(True)


def _months(start: date, end: date) -> float:
    return (end - start).days / 30.4375
