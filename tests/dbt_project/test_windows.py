"""The features and `account_months`, against a plain computation from the rows."""

import numpy as np
import pandas as pd
import pytest

from tests.feeds import features_of, period, signed
from tests.support import assert_same_features, berka, new_home, query


def transactions(tables):
    trans = tables["trans"]
    return trans.assign(
        account_id=trans.account_id.astype(int),
        trans_id=trans.trans_id.astype(int),
        date=pd.to_datetime("19" + trans.date),
        month=lambda rows: rows.date.dt.to_period("M"),
        change=signed(trans),
        balance=trans.balance.astype(float),
    ).sort_values(["date", "trans_id"])


def plain_features(rows, months):
    inflow, outflow, operations = (
        rows.change[rows.type == "PRIJEM"],
        -rows.change[rows.type != "PRIJEM"],
        rows.operation[rows.operation != ""],
    )
    transfers = rows[(rows.operation == "PREVOD Z UCTU") & (rows.k_symbol == "")].groupby("account")
    return {
        "observed_months": months,
        "transaction_count": len(rows),
        "active_months": rows.month.nunique(),
        "transactions_per_observed_month": len(rows) / months,
        "total_inflow": inflow.sum(),
        "average_inflow": inflow.mean(),
        "average_outflow": outflow.mean(),
        "inflow_to_outflow_ratio": inflow.sum() / outflow.sum() if len(outflow) else np.nan,
        "average_balance": rows.balance.mean(),
        "median_balance": rows.balance.median(),
        "balance_std": rows.balance.std(),
        "balance_range": rows.balance.max() - rows.balance.min(),
        "latest_balance": rows.balance.iloc[-1] if len(rows) else np.nan,
        "negative_balance_share": (rows.balance < 0).mean(),
        "operation_diversity": operations.nunique(),
        "purpose_diversity": rows.k_symbol[rows.k_symbol != ""].nunique(),
        "transaction_diversity": len(rows[["operation", "k_symbol"]].drop_duplicates()),
        "cash_deposit_share": (operations == "VKLAD").mean(),
        "cash_withdrawal_share": operations.str.startswith("VYBER").mean(),
        "incoming_transfer_share": (operations == "PREVOD Z UCTU").mean(),
        "receives_pension": (rows.k_symbol == "DUCHOD").any(),
        "receives_salary_like_deposit": any(
            t.month.nunique() >= 3 and t.change.mean() >= 10_000 and t.change.std(ddof=0) <= t.change.mean() / 4
            for _, t in transfers
        ),
    }


@pytest.mark.parametrize(
    ("window", "as_of", "start"),
    [
        (12, "1998-06-14", None),
        pytest.param(6, "1998-12-31", "1997-01-01", marks=pytest.mark.slow),
        pytest.param(24, "1998-03-31", "1997-01-01", marks=pytest.mark.slow),
    ],
)
def test_window_features_agree_for_accounts_younger_and_older_than_it(empty_home, tables, window, as_of, start):
    sent, options = (period(tables, "970101"), ["--history-from", start]) if start else (tables, [])
    actual = features_of(new_home(empty_home, f"model.window_months = {window}"), sent, "--as-of", as_of, *options)
    months = pd.period_range(end=as_of, periods=window, freq="M")
    months = months[months >= pd.Period(start or "1900", "M")]
    rows = transactions(tables).query("month in @months and date <= @as_of")
    opened = pd.to_datetime("19" + tables["account"].date).set_axis(tables["account"].account_id.astype(int))
    expected = pd.DataFrame(
        plain_features(rows[rows.account_id == account], (months >= pd.Period(day, "M")).sum())
        for account, day in opened[opened <= as_of].items()
    )
    assert expected.observed_months.min() < 3 < expected.observed_months.max() == len(months)
    assert_same_features(actual[expected.columns], expected)


def test_account_months_has_every_month_and_carries_balances_through_quiet_ones(twice_published, tables):
    actual = query(twice_published, "from account_months")
    rows = transactions(tables).assign(
        inflow=lambda r: r.change.clip(lower=0), outflow=lambda r: -r.change.clip(upper=0)
    )
    by_month = rows.groupby(["account_id", "month"]).agg(
        transactions=("change", "size"),
        inflow=("inflow", "sum"),
        outflow=("outflow", "sum"),
        closing_balance=("balance", "last"),
        lowest_balance=("balance", "min"),
    )
    full = by_month.reindex(
        pd.MultiIndex.from_product([by_month.index.levels[0], pd.period_range("1993-01", "1998-12", freq="M")])
    )
    full["closing_balance"] = full.closing_balance.groupby(level=0).ffill()
    full = full.fillna({"lowest_balance": full.closing_balance}).dropna(subset="closing_balance").fillna(0)
    expected = full[full.index.get_level_values(1) >= "1997-01"].reset_index(drop=True)
    assert (expected.transactions == 0).any()
    assert_same_features(actual[expected.columns], expected)


@pytest.mark.slow
def test_a_window_defines_the_model_and_moves_on_without_a_false_alarm(home, extract):
    new_home(home, "model.window_months = 12")
    assert "built with another window_months" in berka("promote", home=home).failed(2)
    command = ["run", extract, "--as-of", "1997-12-31"]
    assert "window_months: unset -> 12" in berka(*command, home=home).failed()
    berka(*command, "--refit", home=home).ok()
    outcome = berka("run", extract, home=home)
    assert (outcome.code, "Warning" in outcome.err) == (0, False), outcome.err
    assert query(home, "from customer_behavior_features").observed_months.max() == 12
    assert set(query(home, "from feature_drift").cohort) == {"established"}
    assert "established" in set(query(home, "from segment_migration").cohort)
