"""A segment's profile in words, composed from its own numbers."""

import pandas as pd

from ml.settings import NameRule
from orchestration.config import features


def describe(segment: pd.Series, portfolio: pd.Series, rule: NameRule | None) -> dict[str, str]:
    composed = {
        "transaction_patterns": _transactions,
        "balance_characteristics": _balances,
        "banking_service_usage": _services,
    }
    empty = "No account is in this segment now."
    return {
        **{name: write(segment, portfolio) if segment.population_size else empty for name, write in composed.items()},
        "possible_business_relevance": (rule and rule.relevance) or "No use is suggested for it.",
        "limitations": (rule and rule.limitations) or "Its name only restates its defining features.",
    }


def _transactions(segment: pd.Series, portfolio: pd.Series) -> str:
    activity = _beside("transactions_per_observed_month", segment, portfolio, " transactions a month")
    return (
        f"The median account makes {activity}, "
        f"with an average inflow of {_beside('average_inflow', segment, portfolio)}. Cash deposits are "
        f"{segment.median_cash_deposit_share:.0%} of its operations, and cash withdrawals "
        f"{segment.median_cash_withdrawal_share:.0%}."
    )


def _balances(segment: pd.Series, portfolio: pd.Series) -> str:
    share = segment.median_negative_balance_share
    overdrawn = (
        f"is overdrawn after {features.in_words(share, 'share')} of its transactions" if share else "is never overdrawn"
    )
    return (
        f"The median account keeps an average balance of {_beside('average_balance', segment, portfolio)}, "
        f"which varies by {_beside('balance_std', segment, portfolio)}, and {overdrawn}."
    )


def _services(segment: pd.Series, portfolio: pd.Series) -> str:
    rates = pd.Series({features.labels()[flag]: segment[f"rate_{flag}"] for flag in features.flags()})
    common = ", ".join(f"{label} ({rate:.0%})" for label, rate in rates[rates >= 0.05].nlargest(3).items())
    count = _beside("service_diversity", segment, portfolio, f" of {len(rates)} services")
    return f"The median account uses {count}. " + (
        f"Most common: {common}." if common else "No service reaches 5% of the accounts."
    )


def _beside(feature: str, segment: pd.Series, portfolio: pd.Series, noun: str = "") -> str:
    median = f"median_{feature}"
    own, usual = features.side_by_side(segment[median], portfolio[median], features.catalogue()[feature].unit)
    return f"{own}{noun} (all accounts: {usual})"
