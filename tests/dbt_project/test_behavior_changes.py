"""Planted changes of behaviour are found, and lead to the right status."""

import re
import shutil

import pandas as pd
import pytest

from tests import planting as p
from tests.feeds import land, period
from tests.support import berka, new_home, query, read_extract

# What is planted, its signal, the month in which it began, and the transactions that an account needs for it.
PLANTED = [
    (p.in_cash(p.is_salary, lambda ago: ago < 4), "salary_ended", "1998-09", p.is_salary),
    (p.in_cash(p.is_salary, lambda ago: ago >= 4), "salary_began", "1998-09", p.is_salary),
    (p.in_cash(p.is_pension, lambda ago: ago < 4), "pension_ended", "1998-09", p.is_pension),
    (p.in_cash(p.is_pension, lambda ago: ago >= 4), "pension_began", "1998-09", p.is_pension),
    (p.stop_income(5), "income_stopped", "1998-08", p.is_pension),
    (p.scale_income(0.5, 7), "income_fell", "1998-06", p.is_pension),
    (p.scale_income(2, 4), "income_rose", "1998-09", p.is_pension),
    (p.leave_balance(100, 3), "balance_drained", "1998-10", p.is_pension),
    (p.leave_balance(-900, 2), "newly_overdrawn", "1998-11", p.is_pension),
    (p.silence(8), "went_quiet", "1998-05", p.is_pension),
    (p.silence(20, until=2), "came_back", "1998-11", p.is_pension),
    (p.only_in(range(3, 9)), None, None, p.is_pension),
    (p.only_at_random(0.5), None, None, p.is_pension),
]


def chosen_accounts(home, tables):
    """A regular account for each, and one to close."""
    features = query(home, "from customer_behavior_features where observed_months > 24 and active_month_ratio = 1")
    features = features[
        features.receives_pension | (features.receives_salary_like_deposit & (features.total_inflow > 5e5))
    ]
    trans, free, chosen = tables["trans"], list(features.account_id.astype(str)), []
    for *_, needs in [*PLANTED, PLANTED[-1]]:
        having = set(trans.account_id[needs(trans) & (trans.date > "981200")])
        chosen.append(next(account for account in free if account in having and account not in chosen))
    return chosen


@pytest.fixture(scope="session")
def changed(once, extract, twice_published):
    """A home with the end of 1997 and then 1998, and the accounts that were changed."""
    tables = read_extract(extract)
    *accounts, closed = chosen_accounts(twice_published, tables)

    def make(home):
        changes = {account: kind[0] for account, kind in zip(accounts, PLANTED, strict=True)}
        planted = p.plant(tables, changes | {closed: lambda rows: rows[rows.ago >= 3]})
        planted["account"] = planted["account"].assign(closed_date=lambda t: t.account_id.map({closed: "980930"}))
        land(new_home(home), "1997", period(planted, last="971231"))
        land(home, "1998", period(planted, "980101"))
        (home / "said").write_text(berka("run", home=home).ok())

    return (
        once("changed", make),
        dict(zip([kind[1] for kind in PLANTED], accounts, strict=True)) | {"closed": closed},
        accounts,
    )


@pytest.mark.parametrize("number", range(len(PLANTED)), ids=[kind[1] or "no change" for kind in PLANTED])
def test_a_change_is_found_with_its_month_and_a_habit_is_not(changed, number):
    (home, _, accounts), (_, signal, since, _) = changed, PLANTED[number]
    rows = query(home, f"from behavior_changes where account_id = {accounts[number]}").set_index("signal")
    if signal is None:
        assert not rows.is_adverse.any()
    else:
        assert f"{rows.since_month[signal]:%Y-%m}" == since
        assert f"{pd.Period(since).start_time:%B %Y}" in rows.description[signal]
        assert rows.is_adverse[signal] == (not re.search("began|rose|back", signal))


def test_the_figures_are_those_of_the_months_before_and_since(changed):
    home, account = changed[0], changed[1]["income_fell"]
    row = query(home, f"from behavior_changes where account_id = {account} and signal = 'income_fell'").iloc[0]
    income = query(home, f"from account_months where account_id = {account} order by month").income
    assert (row.value_before, row.value_now) == pytest.approx((income[-19:-7].mean(), income[-7:].mean()), abs=0.01)


def test_dormant_and_closed_accounts_have_only_a_reason_and_migration_shows_them(changed):
    home, accounts, _ = changed
    segments = query(home, "from customer_segments join account_context using (account_id)").set_index("account_id")
    quiet, closed, back = (segments.loc[int(accounts[signal])] for signal in ("went_quiet", "closed", "came_back"))
    assert str(quiet.last_transaction_date.date()) == "1998-12-31", "its interest and fees go on"
    assert [row.account_status for row in (quiet, closed, back)] == ["dormant", "closed", "active"]
    assert [row.unsegmented_reason for row in (quiet, closed)] == ["dormant", "closed"]
    assert set(segments.account_status[segments.segment_id.notna()]) == {"active"}
    assert set(segments.account_status[segments.opened_date >= "1998-11-01"]) == {"new"}
    moves = query(home, "from segment_migration").groupby("movement").accounts.sum()
    assert (moves.closed, moves.sum()) == (1, len(segments))
    assert moves.went_dormant >= 1 <= moves.came_back
    training = pd.read_parquet(home / "current/models/training_features.parquet")
    assert int(accounts["came_back"]) not in set(training.account_id), "it was dormant when the model was fitted"


def test_the_summary_explain_and_the_report_show_them(changed):
    home, accounts, _ = changed
    count = query(home, "from behavior_changes").account_id.nunique()
    assert f"differently from their own past: {count}," in (home / "said").read_text()
    worse = query(home, "from behavior_changes join customer_segments using (account_id) where is_adverse")
    to_call = worse.account_id[worse.account_status != "closed"].nunique()
    assert to_call < worse.account_id.nunique()
    assert f"Look at the {to_call} open accounts" in (home / "said").read_text()
    assert f"Look at the {to_call} open accounts" in (home / "current/report.html").read_text()
    said = berka("explain", accounts["went_quiet"], home=home).ok()
    assert "It has no segment: dormant." in said
    assert "The customer went quiet in May 1998" in said
    report = (home / "current/report.html").read_text()
    assert f"own last two years: {count} accounts" in report
    assert '<td>Pension ended <span class="quiet">(worse)</span></td>' in report


@pytest.mark.slow
def test_dormant_accounts_can_keep_their_segment_and_a_promotion_keeps_the_tables(changed, tmp_path):
    home = new_home(shutil.copytree(changed[0], tmp_path / "home", symlinks=True), "model.segment_dormant = true")
    berka("promote", home=home).ok()
    dormant = query(home, "from customer_segments where account_status = 'dormant' and is_dormant")
    assert int(changed[1]["went_quiet"]) in set(dormant.account_id[dormant.segment_id.notna()])
    for table in ("behavior_changes", "account_months"):
        assert query(home, f"from {table}").equals(query(changed[0], f"from {table}"))


@pytest.mark.slow
def test_a_month_that_has_only_begun_is_no_change(empty_home, tables):
    whole, begun = (p.signals_of(empty_home, tables, "--as-of", day) for day in ("1998-10-31", "1998-11-01"))
    whole, begun = (
        set(map(tuple, t[t.signal.str.contains("income|quiet")][["account_id", "signal"]].to_numpy()))
        for t in (whole, begun)
    )
    assert len(begun - whole) <= 2
