"""However the same facts arrive, whole or in pieces, the gold tables are the same."""

import json
import shutil
from itertools import pairwise

import duckdb
import numpy as np
import pandas as pd
import pytest

from tests.feeds import (
    assert_same_results,
    build,
    features_of,
    land,
    money,
    period,
    with_opening_rows,
    with_reversed_credit,
)
from tests.support import assert_same_features, berka, current, failed_checks, new_home, query, read_extract

slow = pytest.mark.slow


def test_a_period_that_overlaps_the_history_gives_the_results_of_the_whole(home, twice_published, tables):
    berka("run", land(home, "1998", period(tables, "971215")), home=home).ok()
    assert_same_results(home, twice_published)


@slow
@pytest.mark.parametrize("seed", range(2))
def test_any_split_gives_the_results_of_the_whole(seed, empty_home, tmp_path):
    rng = np.random.default_rng(seed)
    new_home(empty_home, "drift.block = 10")  # So small a bank drifts by chance, whichever way it arrives.
    berka("generate", tmp_path / "bank", "--accounts", 150, "--seed", 100 + seed).ok()
    tables = read_extract(tmp_path / "bank")
    for account in rng.choice(tables["account"].query("date < '950101'").account_id, 5, replace=False):
        start = int(rng.integers(5, 20))
        tables["trans"] = with_reversed_credit(tables["trans"], account, start, start + 20, operation="STORNO")
    days = np.sort(tables["trans"].date.unique())
    ends = [*np.sort(rng.choice(np.flatnonzero(days > "960101")[:-1], 3, replace=False)), len(days) - 1]
    berka("run", land(empty_home, "first", period(tables, last=days[ends[0]])), home=empty_home).ok()
    whole = shutil.copytree(empty_home, tmp_path / "whole", symlinks=True)
    for before, end in pairwise(ends):
        overlap = rng.choice([0, 0, 1, 40])
        land(empty_home, days[end], period(tables, days[before + 1 - overlap], days[end]))
    berka("run", home=empty_home).ok()
    berka("run", land(whole, "all", tables), home=whole).ok()
    assert_same_results(empty_home, whole)


@slow
def test_a_gap_names_its_days_and_its_extract_runs_once_it_is_filled(home, twice_published, tables):
    land(home, "rest", period(tables, "980201"))
    before = sorted((home / "history").iterdir())
    assert "the days from 1998-01-01 to 1998-01-31 are missing" in berka("run", home=home).failed()
    assert failed_checks(home) == {"transactions.transactions_continue_the_history"}
    assert sorted((home / "history").iterdir()) == before
    assert "Nothing to do" in berka("run", home=home).ok()
    land(home, "january", period(tables, "980101", "980131"))
    berka("run", home=home).ok()
    assert_same_results(home, twice_published)


@slow
def test_a_waiting_extract_stays_out_once_another_has_brought_its_days(home, tables):
    february = period(tables, "980201", "980228")
    land(home, "stale", february | {"trans": february["trans"].replace("VKLAD", "PREVOD Z UCTU")})
    assert "are missing" in berka("run", home=home).failed()
    land(home, "quarter", period(tables, "980101", "980331"))
    berka("run", home=home).ok()
    assert current(home) == "0002-1998-03-31"
    assert "Nothing to do" in berka("run", home=home).ok()


@slow
def test_a_month_that_has_lost_whole_accounts_stops_or_warns(home, tables):
    month = period(tables, "980101", "980131")
    ids = month["trans"].account_id.astype(int)
    cut_off = month | {"trans": month["trans"][ids < ids.quantile(0.95)]}
    assert "as in a file that is cut off" in berka("run", land(home, "cut", cut_off), home=home).failed()
    without_a_part = month | {"trans": month["trans"][ids % 9 != 3]}
    assert "busy accounts have no transaction" in berka("run", land(home, "part", without_a_part), home=home).err
    land(home, "february", period(tables, "980201", "980228"))
    assert "If an earlier extract lacked rows" in berka("run", "february", home=home).failed()
    land(home, "whole-january", month)
    berka("run", "whole-january", home=home).ok()
    berka("run", home=home).ok()
    assert current(home).endswith("1998-02-28")


@slow
def test_a_payday_without_balances_is_not_taken_for_opening_rows(home, tables):
    day = period(tables, "980101", "980101")
    accounts = period(tables, last="971130")["account"].account_id.to_numpy()
    paid = {"date": "980101", "type": "PRIJEM", "operation": "PREVOD Z UCTU", "amount": "1234.00"}
    trans = pd.DataFrame({"trans_id": range(10**8, 10**8 + len(accounts)), "account_id": accounts, **paid})
    build(home, day | {"trans": trans.assign(k_symbol="", bank="AB", account="1")}).ok()
    uncoded = with_opening_rows(tables, "980101", "980131", operation="VKLAD")
    message = build(home, uncoded | {"trans": uncoded["trans"].drop(columns="balance")}).failed()
    assert "seems to bring balances in as ordinary credits" in message


def lose_rows(trans):
    return trans.sample(frac=0.9, random_state=0).sort_index()


def in_hellers(trans):
    return trans.assign(**{name: money(100 * trans[name].astype(float)) for name in ("amount", "balance")})


def renumber(trans):
    return trans.assign(trans_id=range(1, len(trans) + 1))


def mistype_a_year(trans):
    return trans.assign(date=["970105", *trans.date[1:]])


@slow
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lose_rows, "so some are missing.*Export every transaction from 1998-01-01 to 1998-01-31"),
        (in_hellers, "with other balances than the home's history has"),
        (renumber, "is the id of another transaction in the home"),
        (mistype_a_year, "reaches back to 1997-01-05, but has only 1 of the"),
    ],
)
def test_a_damaged_month_is_refused_with_its_cause(home, tables, damage, cause):
    month = period(tables, "980101", "980131")
    message = build(home, month | {"trans": damage(month["trans"])}).failed()
    assert pd.Series([message.replace("\n", " ")]).str.contains(cause).item(), message


@slow
def test_without_balances_a_gap_shows_in_the_dates(home, twice_published, tables):
    tables["trans"] = tables["trans"].drop(columns="balance")
    assert "the days from 1998-01-01 to 1998-01-10 are missing" in build(home, period(tables, "980111")).failed()
    assert_same_features(
        features_of(home, period(tables, "980101")), query(twice_published, "from customer_behavior_features")
    )


@slow
def test_a_corrected_month_replaces_that_month_unless_it_breaks_later_balances(later_home, tables, tmp_path):
    in_may = tables["trans"].date.between("980501", "980531")
    tables["trans"].loc[in_may & (tables["trans"].operation == "VKLAD"), "operation"] = "PREVOD Z UCTU"
    may, before = period(tables, "980501", "980531"), query(later_home, "from customer_behavior_features")
    account = may["trans"].account_id.iloc[0]
    shorter = may["trans"][may["trans"].account_id != account]
    message = berka("run", land(later_home, "may", may | {"trans": shorter}), home=later_home).failed()
    assert f"account {account} changes by" in message
    assert "Export everything from 1998-05-01 to 1998-12-31" in message

    whole = shutil.copytree(later_home, tmp_path / "whole", symlinks=True)
    berka("run", land(whole, "all", tables), home=whole).ok()
    berka("run", land(later_home, "may", may), home=later_home).ok()
    assert current(later_home) == "0003-1998-12-31"
    assert_same_results(later_home, whole)
    assert query(later_home, "from account_context").equals(query(whole, "from account_context"))
    assert not query(later_home, "from customer_behavior_features").equals(before)


@slow
def test_a_reversal_in_the_next_month_cancels_an_entry_of_the_history(empty_home, twice_published, tables):
    trans = tables["trans"]
    for account in tables["account"].query("date < '940101'").account_id[:20]:
        last = int(((trans.account_id == account) & (trans.date <= "971231")).sum()) - 1
        if (trans.account_id == account).sum() > last + 4:
            trans = with_reversed_credit(trans, account, last - 2, last + 3, k_symbol="STORNO")
    tables["trans"] = trans
    berka("run", land(empty_home, "1997", period(tables, last="971231")), home=empty_home).ok()
    assert query(empty_home, "from customer_behavior_features").maximum_balance.max() > 500_000
    assert "Warning" not in berka("run", land(empty_home, "1998", period(tables, "980101")), home=empty_home).err
    assert_same_features(*(query(each, "from customer_behavior_features") for each in (empty_home, twice_published)))


@slow
def test_a_period_sums_only_the_months_that_it_can_have_changed(empty_home, tables, tmp_path):
    def after(name, sent, first):
        berka("run", land(empty_home, name, period(sent, first)), "--accept-changes", home=empty_home).ok()
        expected = features_of(new_home(tmp_path / name), sent)
        assert_same_features(query(empty_home, "from customer_behavior_features"), expected)
        with duckdb.connect(empty_home / "work" / name / "work.duckdb", read_only=True) as db:
            return db.sql("select strftime(min(month), '%y%m') from intermediate.summed_months").fetchall()[0][0]

    dates = tables["trans"].query("account_id == '1'").date
    start, end = int((dates < "980901").sum()), int((dates < "981201").sum())
    marked = tables | {"trans": with_reversed_credit(tables["trans"], "1", start, end, k_symbol="STORNO")}
    unmarked = marked | {"trans": marked["trans"].replace("STORNO", "")}
    berka("run", land(empty_home, "first", period(marked, last="981130")), home=empty_home).ok()
    assert after("with-a-reversal", marked, "981201") == "9809"
    assert after("without-it", unmarked, "981201") == "9809"
    assert after("the-last-days", unmarked, "981210") == "9812"


@slow
def test_closed_accounts_that_leave_keep_their_history_and_stop_ageing(empty_home, tmp_path):
    berka("generate", empty_home / "extracts", "--accounts", 600, "--months", 2).ok()
    extracts = [read_extract(folder) for folder in sorted((empty_home / "extracts").iterdir())]
    left = sorted(set(extracts[0]["account"].account_id) - set(extracts[-1]["account"].account_id))
    assert len(left) > 10
    berka("run", home=empty_home).ok()
    whole = {
        name: pd.concat([each[name] for each in extracts]).drop_duplicates(table.columns[0], keep="last")
        for name, table in extracts[0].items()
    }
    published = query(empty_home, "from customer_behavior_features")
    assert_same_features(published, features_of(new_home(tmp_path / "other"), whole))
    closed = query(empty_home, "from account_context join customer_behavior_features using (account_id)").dropna(
        subset="closed_date"
    )
    assert set(closed.account_id.astype(str)) >= set(left)
    assert closed.client_id.notna().all()
    assert np.allclose(closed.account_tenure_months * 30.4375, (closed.closed_date - closed.opened_date).dt.days)

    # The bank has purged them: a corrected month, and a whole extract with new ids, both come without them.
    purged = {n: t[~t.account_id.isin(left)] if "account_id" in t else t for n, t in whole.items()}
    purged["card"] = purged["card"][purged["card"].disp_id.isin(purged["disp"].disp_id)]
    for sent in (period(purged, "981001", "981031"), purged | {"trans": renumber(purged["trans"])}):
        assert_same_features(published, features_of(empty_home, sent))


@pytest.fixture(scope="session")
def started(once, extract):
    """A home whose history starts with 1997, from balances that only the balance column shows."""

    def make(home):
        folder = land(new_home(home), "1997", period(read_extract(extract), "970101", "971231"))
        (home / "refusal").write_text(berka("run", folder, home=home).failed())
        berka("run", folder, "--history-from", "1997-01-01", home=home).ok()

    return once("started", make)


@slow
def test_a_start_needs_the_option_and_then_divides_by_the_months_observed(started, tables):
    assert "--history-from 1997-01-01" in (started / "refusal").read_text()
    features = query(started, "from customer_behavior_features join account_context using (account_id)")
    old = features[features.opened_date < "1997-01-01"].set_index("account_id")
    counts = period(tables, "970101", "971231")["trans"].account_id.astype(int).value_counts()
    assert (old.observed_months == 12).all()
    assert np.allclose(old.transactions_per_observed_month, counts.reindex(old.index, fill_value=0) / 12)
    assert old.account_tenure_months.max() > 58
    assert str(query(started, "from release_info").history_from[0]).startswith("1997-01-01")
    assert "from the transactions since 1997-01-01" in (started / "current/report.html").read_text()
    assert "Nothing to do" in berka("run", home=started).ok()


@slow
def test_every_form_of_a_start_gives_the_same_features_and_later_periods_keep_it(started, tables, empty_home, tmp_path):
    home = shutil.copytree(started, tmp_path / "home", symlinks=True)
    outcome = berka("run", land(home, "rolling", with_opening_rows(tables, "970701", day="970630")), home=home)
    assert "Warning" not in outcome.err
    expected = query(home, "from customer_behavior_features")
    assert json.loads((home / "current/manifest.json").read_text())["rests_on"]["last_date"] == "1998-12-31"
    new_home(empty_home, "input.history_from = 1997-01-01")
    opened = with_opening_rows(tables, "970101")
    for form in (tables, opened | {"trans": opened["trans"].drop(columns="balance")}):
        assert_same_features(features_of(empty_home, form), expected)


@slow
def test_after_a_gap_that_cannot_be_filled_the_history_starts_again(home, tables, empty_home):
    rest = period(tables, "980301")
    assert "--history-from 1998-03-01" in berka("run", land(home, "rest", rest), home=home).failed()
    berka("run", "rest", "--history-from", "1998-03-01", "--refit", home=home).ok()
    expected = features_of(empty_home, tables, "--history-from", "1998-03-01")
    assert_same_features(query(home, "from customer_behavior_features"), expected)


@slow
def test_a_whole_history_can_be_given_a_start_and_lose_it_again(later_home, extract, twice_published):
    start = ("run", extract, "--history-from", "1997-01-01")
    berka(*start, home=new_home(later_home, "drift.block = 10")).ok()  # Two years do differ from a lifetime.
    assert query(later_home, "from customer_behavior_features").observed_months.max() == 24
    assert "Nothing to do" in berka(*start, home=later_home).ok()
    berka("run", extract, home=later_home).ok()
    assert_same_features(*(query(each, "from customer_behavior_features") for each in (later_home, twice_published)))


@slow
def test_a_start_that_cannot_be_right_is_refused_with_its_cause(empty_home, tables):
    uncoded, recent = with_opening_rows(tables, "970101", operation="VKLAD"), period(tables, "970101")
    for form, start, cause in (
        (uncoded, "", "--history-from 1997-01-01"),
        (uncoded, "1997-01-01", "seems to bring balances in as ordinary credits"),
        (recent | {"trans": recent["trans"].drop(columns="balance")}, "1997-01-01", "neither a balance column nor"),
        (recent, "1996-01-01", "no transaction from 1996-01-01, when the history is to start, to 1996-12-31"),
        (recent, "1999-01-01", "before the history is to start"),
    ):
        assert cause in build(empty_home, form, "--history-from", start).failed()
