"""The invented bank's customers: five overlapping kinds, each with habits of its own."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

MONTHS = 72
BANKS = pa.array(["AB", "CD", "EF", "GH", "IJ", "KL", "MN", "OP", "QR", "ST", "UV", "WX", "YZ"])
DISTRICTS = 40
DAY, MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")

# Income is a median a month; `reserve` is the balance aimed at, in incomes; the habits are probabilities.
KINDS = pd.DataFrame(
    [
        # share income swing reserve withdrawals pension salary household insurance transfer leasing loan card overdraws
        (0.26, 5_000, 0.08, 4.0, 0.9, 0.62, 0.02, 0.95, 0.02, 0.08, 0.00, 0.01, 0.03, 0.005),
        (0.32, 16_000, 0.20, 2.2, 1.6, 0.02, 0.10, 0.92, 0.04, 0.15, 0.03, 0.10, 0.22, 0.01),
        (0.20, 23_000, 0.15, 1.6, 2.2, 0.01, 0.40, 0.95, 0.50, 0.75, 0.20, 0.40, 0.35, 0.02),
        (0.15, 15_000, 0.35, 2.0, 1.7, 0.01, 0.02, 0.05, 0.01, 0.03, 0.02, 0.03, 0.15, 0.02),
        (0.07, 27_000, 0.60, 1.0, 2.8, 0.00, 0.08, 0.55, 0.10, 0.20, 0.10, 0.30, 0.15, 0.80),
    ],
    index=["pensioner", "household", "busy", "cash", "trader"],
    columns=[
        *("share", "income", "swing", "reserve", "withdrawals"),
        *("pension", "salary", "household", "insurance", "transfer", "leasing", "loan", "card", "overdraws"),
    ],
)
# Each standing order's code, and its usual share of the income.
ORDERS = {
    "household": ("SIPO", 0.25),
    "insurance": ("POJISTNE", 0.04),
    "transfer": ("", 0.08),
    "leasing": ("LEASING", 0.08),
    "loan": ("UVER", 0.15),
}


@dataclass(frozen=True)
class Calendar:
    start_year: int
    until: date | None

    def first_day(self, month: int | np.ndarray) -> np.ndarray:
        return (np.datetime64(f"{self.start_year}-01") + month * MONTH).astype("datetime64[D]")

    @property
    def end(self) -> np.ndarray:
        last = self.first_day(MONTHS) - DAY
        return np.minimum(last, np.datetime64(self.until)) if self.until else last

    @property
    def months(self) -> int:
        return int((self.end.astype("datetime64[M]") - np.datetime64(f"{self.start_year}-01")).astype(int)) + 1


def populate(count: int, calendar: Calendar, rng: np.random.Generator) -> pd.DataFrame:
    """One row per account. Money is in tenths of a unit, so that sums are exact."""
    kind = KINDS.iloc[rng.choice(len(KINDS), count, p=KINDS.share)].reset_index(drop=True)
    # More accounts open in the first year, so that the bank has a past; some open in its very last days.
    opened_month = np.where(rng.random(count) < 0.2, rng.integers(0, 12, count), rng.integers(0, MONTHS, count))
    people = pd.DataFrame(
        {
            "account_id": np.arange(1, count + 1),
            "district_id": rng.integers(1, DISTRICTS + 1, count),
            "opened_month": opened_month,
            "opened_day": rng.integers(0, 28, count),
            "income": (10 * kind.income * rng.lognormal(0, 0.35, count)).astype(int),
            "swing": kind.swing,
            "reserve": kind.reserve * rng.lognormal(0, 0.25, count),
            "withdrawals": kind.withdrawals * rng.lognormal(0, 0.25, count),
            "bank": rng.integers(0, len(BANKS), count),
            "counterparty": rng.integers(10_000_000, 99_000_000, count),
            "loan_month": opened_month + rng.integers(4, 24, count),
            "loan_duration": 12 * rng.integers(1, 6, count),
            "card_month": opened_month + rng.integers(2, 30, count),
            # A few accounts fall silent.
            "last_month": np.where(rng.random(count) < 0.01, opened_month + rng.integers(6, 40, count), MONTHS),
        }
    )
    for habit in ("pension", "salary", *ORDERS, "card", "overdraws"):
        people[habit] = rng.random(count) < kind[habit]
    for order, (_, share) in ORDERS.items():
        people[f"{order}_amount"] = (people.income * share * rng.uniform(0.5, 1.4, count)).astype(int) // 10 * 10
    return people


def with_closures(people: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """About 3% of the accounts close each year, on a month's last day. One with a loan stays."""
    month = people.opened_month + 5 + rng.geometric(0.003, len(people))
    closed = month.where(~people.loan & (month <= people.last_month), MONTHS)
    return people.assign(
        closed_month=closed,
        last_month=np.minimum(people.last_month, closed),
        card=people.card & (people.card_month < closed),
    )


def as_yymmdd(days: np.ndarray) -> pa.Array:
    """Each distinct day is formatted once."""
    if not len(days):
        return pa.array([], pa.string())
    span = np.arange(days.min(), days.max() + DAY, DAY)
    return pa.array(pd.DatetimeIndex(span).strftime("%y%m%d"), pa.string()).take((days - days.min()).astype(int))


def as_money(tenths: np.ndarray) -> pa.Array:
    return pa.array(10 * np.asarray(tenths)).cast(pa.decimal128(19, 0)).view(pa.decimal128(19, 2))
