"""A core system's columns give the features of the clean extract, or a message with the cause."""

import duckdb
import pandas as pd
import pytest

from tests.feeds import build, features_of, land, money, period, signed, with_reversed_credit
from tests.support import assert_same_features, berka, query

slow = pytest.mark.slow


@pytest.fixture
def clean(twice_published):
    return query(twice_published, "from customer_behavior_features")


def old_accounts(tables):
    counts = tables["trans"].account_id.value_counts()
    return list(counts.index[counts > 300])


def test_signed_amounts_without_a_type_or_a_balance(empty_home, tables, clean):
    trans = tables["trans"]
    tables["trans"] = (
        trans.assign(amount=money(signed(trans))).drop(columns=["type", "balance"]).sample(frac=1, random_state=0)
    )
    tables["account"]["closed_date"] = "9999-12-31"
    outcome = build(empty_home, tables)
    assert outcome.err.count("has no balance column") == 1, outcome.err
    assert_same_features(pd.read_parquet(empty_home.parent / "f.parquet"), clean)


def test_reversals_cancel_however_they_are_marked(empty_home, tables, clean):
    trans, accounts = tables["trans"], iter(old_accounts(tables))
    for marks in (
        {"operation": "STORNO"},
        {"k_symbol": "reversal"},
        {"is_reversal": "Y"},
        {"type": "PRIJEM", "amount": "-500000.00"},
    ):
        for after, until in ((100, 100), (100, 101), (101, 130), (102, 108)):
            trans = with_reversed_credit(trans, next(accounts), after, until, **marks)
    twice = next(accounts)
    trans = with_reversed_credit(trans, twice, 50, 60, operation="STORNO")
    trans = with_reversed_credit(trans, twice, 70, 90, operation="STORNO")
    assert_same_features(features_of(empty_home, tables | {"trans": trans}), clean)


@slow
def test_with_signs_a_sign_against_the_type_is_a_reversal_and_an_unmarked_pair_is_not(empty_home, tables, clean):
    reversing, honest = old_accounts(tables)[:2]
    trans = with_reversed_credit(tables["trans"], honest, 100, 100)
    trans = with_reversed_credit(trans, reversing, 100, 110, type="PRIJEM", amount="-500000.00")
    features = features_of(empty_home, tables | {"trans": trans.assign(amount=money(signed(trans)))})
    is_honest = clean.account_id == int(honest)
    assert_same_features(features[~is_honest], clean[~is_honest])
    assert features.transaction_count[is_honest].item() == clean.transaction_count[is_honest].item() + 2


@slow
def test_text_ids_go_through_to_the_release_and_the_home_keeps_their_type(empty_home, home, tables, clean):
    numbers = tables["account"].account_id
    for name, table in tables.items():
        if "account_id" in table:
            iban = "CZ650800" + table.account_id.str.zfill(16)
            table["account_id"] = iban.str.replace(r"(....)", r"\1 ", regex=True) if name == "loan" else iban
    tables["trans"]["trans_id"] = "T" + tables["trans"].trans_id
    berka("run", land(empty_home, "1997", period(tables, last="971231")), home=empty_home).ok()
    berka("run", land(empty_home, "1998", period(tables, "980101")), home=empty_home).ok()
    features = query(empty_home, "from customer_behavior_features")
    assert features.account_id.tolist() == ("CZ650800" + numbers.str.zfill(16)).tolist()
    assert_same_features(features.drop(columns="account_id"), clean.drop(columns="account_id"))
    assert "1998-12-31" in berka("explain", "cz65 0800 0000 0000 0000 0001", home=empty_home).ok()
    assert "no account x' or true" in berka("explain", "x' or true", home=empty_home).failed(2)
    berka("promote", home=empty_home).ok()
    assert "a home keeps the kind of ids" in build(home, tables).failed()


@slow
def test_card_payments_and_direct_debits_are_operations_but_no_cash(empty_home, tables, clean):
    trans = tables["trans"]
    trans["operation"] = trans.operation.replace({"VYBER KARTOU": "Card payment", "PREVOD NA UCET": "DIRECT_DEBIT"})
    features = features_of(empty_home, tables)
    assert_same_features(*(each.drop(columns="cash_withdrawal_share") for each in (features, clean)))
    assert (features.cash_withdrawal_share < clean.cash_withdrawal_share).any()


@slow
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.assign(amount=money(-signed(t))), "have signs that contradict their types"),
        (lambda t: t.assign(amount=money(-signed(t))).drop(columns=["type", "balance"]), "contradict their operations"),
        (lambda t: t.drop(columns="type"), "have no signs, and there is no column type"),
    ],
)
def test_signs_that_cannot_be_right_stop_the_run_with_that_cause_alone(empty_home, tables, change, cause):
    message = build(empty_home, tables | {"trans": change(tables["trans"])}).failed()
    assert cause in message
    assert "is off by" not in message


@slow
def test_a_reversal_of_nothing_and_life_after_closing_are_warnings(empty_home, tables):
    account, closed = old_accounts(tables)[:2]
    tables["trans"].loc[tables["trans"].query("account_id == @account").index[0], "operation"] = "STORNO"
    tables["account"]["closed_date"] = tables["account"].account_id.map({closed: "980630"})
    outcome = build(empty_home, tables)
    outcome.ok()
    assert f"a reversal on account {account} has no earlier entry" in outcome.err
    assert f"account {closed} has transactions after the month of its closing" in outcome.err
    with duckdb.connect(empty_home / "work/sent/work.duckdb", read_only=True) as db:
        assert db.sql("select count(*) from silver.transactions").fetchall() == [(len(tables["trans"]) - 1,)]
