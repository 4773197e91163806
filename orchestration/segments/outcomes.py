"""`segment_outcomes`: who is in the segments today, and what became of the accounts that were in them a year ago."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ml.monitoring import outcomes
from orchestration.home.releases.models import NamedModel
from orchestration.segments.accounts import Accounts, unsegmented_reasons
from orchestration.segments.changes import DATE
from orchestration.segments.tables import names_of

TODAY, SINCE = "today", "next_12_months"
BASELINE_BANDS = 5
OVERDRAFTS = ("negative_balance_share", "minimum_balance")
COLUMNS = {
    **dict.fromkeys(["outcome", "category", "period"], "str"),
    **{"segment_id": "int64", "segment_name": "str", "accounts": "int64", "events": "Int64"},
    **dict.fromkeys(["value", "low", "high", "portfolio_value", "lift", "p_value"], "float64"),
    **{"stands_out": "bool", "is_circular": "bool", "description": "str"},
    **{"explained": "float64", "explained_by_baseline": "float64", "placed_on": DATE},
}


@dataclass(frozen=True)
class Outcome:
    label: str
    event: str = ""
    """For a rate: how a sentence goes on after "3 of 20"."""
    form: str = ".1%"
    related: tuple[str, ...] = ()
    """A model that uses one of these has seen part of the answer."""


OUTCOMES = {
    "bad_loan": Outcome("Bad loans", "loans are bad", related=OVERDRAFTS),
    "age": Outcome("Owner's age", form=".0f", related=("receives_pension", "service_diversity")),
    "region": Outcome("Region", "are in {category}"),
    "took_loan": Outcome("Took a loan", "without a loan took one"),
    "took_card": Outcome("Took a card", "without a card took one"),
    "became_overdrawn": Outcome("Became overdrawn", "became overdrawn", related=OVERDRAFTS),
    "went_dormant": Outcome("Went dormant", "went dormant"),
    "closed_account": Outcome("Closed", "closed"),
    "inflow_change": Outcome("Change in inflow", form="+z.1%", related=("average_inflow", "total_inflow")),
    "balance_change": Outcome("Change in balance", form="+z,.0f", related=("average_balance", "latest_balance")),
}


def outcome_table(accounts: Accounts, named: NamedModel, segments: pd.Series) -> pd.DataFrame:
    parts = [part for part in (*_today(accounts, segments), *_since(accounts, named)) if len(part)]
    if not parts:  # A young bank that sends only accounts and transactions.
        return pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)
    table = pd.concat(parts, ignore_index=True).reindex(columns=list(COLUMNS))
    circular = [name for name, outcome in OUTCOMES.items() if set(outcome.related) & set(named.model.features)]
    has_lift = table.events.notna() | (table.outcome == "age")  # A ratio of two changes near zero would mean nothing.
    return table.assign(
        segment_name=names_of(table.segment_id, named.names),
        lift=(table.value / table.portfolio_value).where(has_lift),
        stands_out=outcomes.stands_out(table),
        is_circular=table.outcome.isin(circular),
        description=list(map(_describe, table.itertuples())),
    ).astype(COLUMNS)


def foresight(table: pd.DataFrame) -> str:
    """How much the segments foretell, beside a plain baseline. Circular outcomes would flatter them."""
    later = table[(table.period == SINCE) & ~table.is_circular].dropna(subset="explained")
    scores = later.groupby("outcome", sort=False)[["explained", "explained_by_baseline"]].first()
    if scores.empty:
        return (
            "What the segments foretell is not measured: that needs enough accounts with over a year of history, "
            "events among them, and a model whose features can all be known for a year ago."
        )
    own, baseline = scores.mean()
    standing = "more than" if own > baseline + 0.01 else "less than" if own < baseline - 0.01 else "about as much as"
    return (
        f"A year ahead, the segments foretell {standing} five plain bands of inflow do: they explain {own:.1%} of the "
        f"differences between accounts, against {baseline:.1%}, in the outcomes that are not partly built in "
        f"({', '.join(OUTCOMES[name].label.lower() for name in scores.index)})."
    )


def _today(accounts: Accounts, segments: pd.Series) -> Iterator[pd.DataFrame]:
    context, fixed = (
        accounts.context.set_index("account_id").loc[segments.index],
        {"period": TODAY, "placed_on": accounts.as_of},
    )
    loans, regions = context.loan_status[context.loan_status != "unknown"].dropna(), context.region.dropna()
    yield _compare("bad_loan", loans.isin(["ended_unpaid", "running_in_debt"]), segments).assign(**fixed)
    yield _compare("age", context.age.dropna(), segments).assign(**fixed)
    for region in sorted(regions.unique()):
        yield _compare("region", regions == region, segments).assign(category=region, **fixed)


def _since(accounts: Accounts, named: NamedModel) -> Iterator[pd.DataFrame]:
    """The published model places each account by its features of a year ago."""
    then = accounts.a_year_ago
    if then is None or not set(named.model.features) <= set(then.columns):
        return
    then = then[unsegmented_reasons(then, accounts.settings).isna()]
    if len(then) < accounts.settings.min_rows:
        return
    segments = named.model.assign(then).segment_id
    bands = np.ceil(BASELINE_BANDS * (then.total_inflow / then.observed_months).rank(pct=True))
    for name in filter(then.columns.__contains__, OUTCOMES):
        values = then[name].dropna()
        yield _compare(name, values, segments).assign(
            period=SINCE,
            placed_on=then.start_date.iloc[0],
            explained=outcomes.explained(values, segments),
            explained_by_baseline=outcomes.explained(values, bands),
        )


def _compare(name: str, values: pd.Series, segments: pd.Series) -> pd.DataFrame:
    if values.nunique() < 2:  # Such as closings, in an extract that has no closing dates.
        return pd.DataFrame()
    compare = outcomes.compare_rates if OUTCOMES[name].event else outcomes.compare_medians
    table = compare(values.astype(float), segments[values.index]).rename(columns={"rows": "accounts"})
    return table.rename_axis("segment_id").reset_index().assign(outcome=name)


def _describe(row: Any) -> str:
    outcome = OUTCOMES[row.outcome]
    value, low, high, overall = (format(n, outcome.form) for n in (row.value, row.low, row.high, row.portfolio_value))
    likely = "" if np.isnan(row.low) else f"likely {low} to {high}; "
    said = f"{outcome.label}: a median of {value}"
    if outcome.event:
        said = f"{row.events:,.0f} of {row.accounts:,} {outcome.event.format(category=row.category)}: {value}"
    if row.period == SINCE:
        said = f"Among those who were in it a year ago, {said[0].lower()}{said[1:]}"
    return f"{said} ({likely}all segments: {overall})."
