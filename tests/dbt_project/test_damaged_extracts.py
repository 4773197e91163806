"""A damaged extract stops with file, row, column, value and remedy, and nothing is published."""

import re
import shutil
import tomllib

import duckdb
import pandas as pd
import pytest

from tests.support import berka, current, failed_checks, last_run_log, new_home, query, read_extract, write_extract

BIRTH_NUMBER, COUNTERPARTY = "719931", "8,765432E+07"
# What is written in which rows and column, the check that must fail, and the cause that the message must give.
DAMAGE = [
    ("account", [3], "date", "931345", "accounts_are_readable", "is not a date"),
    ("account", [4], "district_id", "999", "accounts_refer_to_districts", "is not in"),
    ("account", [5], "account_id", "5", "accounts_have_unique_keys", "is the key of more"),
    ("account", [8], "date", "991231", "accounts_end_with_transactions", "seems to end too soon"),
    ("account", [9], "closed_date", "920101", "accounts_close_after_opening", "is before the account was opened"),
    ("trans", [10], "amount", "12x", "transactions_are_readable", "is not a number"),
    ("trans", [11], "balance", "NULL", "transactions_are_readable", "is missing"),
    ("trans", [12], "trans_id", "1.6", "transactions_are_readable", "is not a whole number"),
    ("trans", [13], "k_symbol", "it's {{ new }}", "transactions_are_readable", "is an unknown code"),
    ("trans", [14], "account", COUNTERPARTY, "transactions_are_readable", "has lost digits"),
    ("trans", [15], "amount", "-5.00", "transactions_have_clear_signs", "is negative"),
    ("trans", [16], "trans_id", "1", "transactions_have_unique_keys", "is the key of more"),
    ("trans", [17], "account_id", "9999", "transactions_refer_to_accounts", "is not in"),
    ("trans", [18], "date", "920101", "transactions_follow_opening", "before its account was opened"),
    ("trans", [19], "date", "991201", "transactions_have_no_stray_dates", "would move the as-of date"),
    ("client", [0], "birth_number", BIRTH_NUMBER, "clients_are_readable", "is not a birth number"),
    ("client", [1], "district_id", BIRTH_NUMBER, "clients_refer_to_districts", "is not in"),
    ("client", [3], "client_id", "3", "clients_have_unique_keys", "is the key of more"),
    ("disp", [20], "type", "BOSS", "dispositions_are_readable", "is an unknown code"),
    ("disp", [22], "account_id", "9999", "dispositions_refer_to_accounts", "is not in"),
    ("disp", [23], "client_id", "9999", "dispositions_refer_to_clients", "is not in"),
    ("disp", [25], "disp_id", "25", "dispositions_have_unique_keys", "is the key of more"),
    ("card", [0], "type", "platinum", "cards_are_readable", "is an unknown code"),
    ("card", [1], "disp_id", "9999", "cards_refer_to_dispositions", "is not in"),
    ("card", [2], "issued", "991231", "cards_end_with_transactions", "seems to end too soon"),
    ("card", [3, 4], "card_id", "9999", "cards_have_unique_keys", "is the key of more"),
    ("loan", [0], "status", "E", "loans_are_readable", "is an unknown code"),
    ("loan", [1], "amount", "-1", "loans_are_not_negative", "is negative"),
    ("loan", [2], "account_id", "9999", "loans_refer_to_accounts", "is not in"),
    ("loan", [3], "date", "991231", "loans_end_with_transactions", "seems to end too soon"),
    ("loan", [4, 5], "loan_id", "9999", "loans_have_unique_keys", "is the key of more"),
    ("order", [0], "amount", "1,5", "standing_orders_are_readable", "is not a number"),
    ("order", [1], "amount", "-1", "standing_orders_are_not_negative", "is negative"),
    ("order", [2], "account_id", "9999", "standing_orders_refer_to_accounts", "is not in"),
    ("order", [3, 4], "order_id", "99999", "standing_orders_have_unique_keys", "is the key of more"),
    ("district", [0], "A4", "many", "districts_are_readable", "is not a number"),
    ("district", [38, 39], "A1", "39", "districts_have_unique_keys", "is the key of more"),
]


@pytest.fixture(scope="session")
def damaged(once, extract):
    """One run on an extract with all that damage, because a run must report all of a layer's problems at once."""

    def make(home):
        tables = read_extract(extract)
        for table, rows, column, value, *_ in DAMAGE:
            tables[table].loc[rows, column] = value
        message = berka("run", write_extract(tables, new_home(home) / "extracts/bad"), home=home).failed()
        (home / "message").write_text(message)

    return once("damaged", make)


@pytest.mark.parametrize(("table", "rows", "column", "value", "check", "cause"), DAMAGE)
def test_each_kind_of_damage_fails_its_check_and_is_named(damaged, table, rows, column, value, check, cause):
    paragraphs = (damaged / "message").read_text().split("\n\n")
    (said,) = [
        text
        for text in paragraphs
        if f"{table}.asc, row" in text and f"column {column.lower()}:" in text and cause in text
    ]
    assert re.search(rf"row {rows[0] + 2}\b", said)  # Below the header, and counted from 1.
    assert "\n" in said, "a remedy follows"
    assert not any(private in said for private in (BIRTH_NUMBER, COUNTERPARTY))
    assert any(name.endswith(f".{check}") for name in failed_checks(damaged))
    assert current(damaged) is None


def test_the_message_quotes_values_as_text_counts_rows_and_shows_the_lines_for_a_new_code(damaged):
    message = (damaged / "message").read_text()
    assert "trans.asc, row 12, column amount: '12x' is not a number" in message
    assert "'9999' is the key of more than one row. 2 rows in all; also row 6 ('9999')." in message
    assert '[codes.purpose]\n"it\'s {{ new }}" = "?"' in message
    assert "has no owner in disp.asc" in message
    assert "dispositions.accounts_have_one_owner" in failed_checks(damaged)


def test_the_failing_rows_stay_queryable(damaged):
    with duckdb.connect(damaged / "work/bad/work.duckdb", read_only=True) as db:
        rows = db.sql("select amount from audit.transactions_have_clear_signs join bronze.trans using (source_row)")
        assert rows.fetchall() == [("-5.00",)]


def test_no_birth_number_or_counterparty_reaches_gold_a_message_or_a_log(damaged, twice_published, tables):
    private = {*tables["client"].birth_number, *tables["trans"].account, *tables["order"].account_to, BIRTH_NUMBER} - {
        ""
    }
    texts = [(damaged / "message").read_text(), berka("status", home=damaged).ok()]
    for home in (damaged, twice_published):
        texts += [f"{entry.message} {entry.user_message} {entry.dagster_event!r}" for entry in last_run_log(home)]
        texts += [log.read_text() for log in home.glob("work/*/dbt/dbt.log")]
    texts += [
        pd.read_parquet(file).select_dtypes(exclude="float").to_csv()
        for file in twice_published.glob("current/**/*.parquet")
    ]
    # Digits after a point are a fraction, and the previews show sums of money, which may match by chance.
    money = {
        f"{value:.6g}"
        for value in pd.read_parquet(twice_published / "current/customer_behavior_features.parquet")
        .head(10)
        .to_numpy(float)
        .ravel()
    }
    assert not private & (set(re.findall(r"(?<![\w.-])\d{6,8}(?![\w-])", "\n".join(texts))) - money)
    assert COUNTERPARTY not in "\n".join(texts)


@pytest.mark.slow
def test_ambiguous_dates_and_numbers_and_a_new_code_are_settled_by_the_lines_that_the_message_shows(
    tables, empty_home, tmp_path
):
    tables["loan"] = tables["loan"].assign(date="02/01/1998", amount="1.234", payments="100")
    tables["trans"].loc[tables["trans"].k_symbol == "SLUZBY", "k_symbol"] = "POPLATEK ČÍSLO 1"
    folder = write_extract(tables, tmp_path / "unclear")
    message = berka("features", folder, "-o", tmp_path / "f.csv", home=empty_home).failed()
    assert "'02/01/1998' could be day first or month first" in message
    assert "'1.234' could have a decimal mark or a thousands separator" in message
    lines = re.findall(r"berka\.toml:\n\[(.+)\]\n(.+)", message)
    answers = {"date_order": "dmy", "decimal_mark": "."}
    filled = [(section, line.replace("?", answers.get(line.split()[0], "other"))) for section, line in lines]
    new_home(empty_home, "".join(f"{section}.{line}\n" for section, line in filled))
    assert tomllib.loads((empty_home / "berka.toml").read_text())["tables"]["loan"] == answers
    berka("features", folder, "-o", tmp_path / "f.csv", home=empty_home).ok()
    with duckdb.connect(empty_home / "work/unclear/work.duckdb", read_only=True) as db:
        assert db.sql("select distinct granted_date::varchar, amount::double from silver.loans").fetchall() == [
            ("1998-01-02", 1.234)
        ]


@pytest.mark.slow
def test_a_transaction_file_that_ends_too_soon_stops_until_a_date_accepts_it(tables, empty_home, tmp_path):
    tables["trans"] = tables["trans"][tables["trans"].date <= "981110"]
    folder = write_extract(tables, tmp_path / "short")
    assert "trans.asc seems to end too soon" in berka("run", folder, home=empty_home).failed()
    message = berka("run", folder, "--as-of", "1998-12-31", home=empty_home).failed()
    assert "--as-of 1998-12-31 is outside the transactions" in message
    assert failed_checks(empty_home) == {"transactions.transactions_cover_as_of_date"}
    assert current(empty_home) is None
    berka("run", folder, "--as-of", "1998-10-31", home=empty_home).ok()


def without_first_transaction(tables, accounts):
    trans = tables["trans"]
    old = tables["account"].query("date < '960101'").account_id[:accounts]
    tables["trans"] = trans.drop(trans[trans.account_id.isin(old)].drop_duplicates("account_id").index)
    return list(old)


def test_missing_transactions_and_missing_accounts_stop_the_run(tables, empty_home, tmp_path):
    first, *_ = without_first_transaction(tables, 4)
    tables["trans"] = tables["trans"][tables["trans"].account_id.astype(int) <= 270]
    message = berka("run", write_extract(tables, tmp_path / "gaps"), home=empty_home).failed()
    assert re.search(rf"account {first} is off by \d+", message)
    assert "without a single transaction" in message
    assert failed_checks(empty_home) == {
        "transactions.transactions_add_up_for_most_accounts",
        "accounts.accounts_have_transactions",
    }
    assert current(empty_home) is None


@pytest.mark.slow
def test_a_few_incomplete_accounts_are_listed_in_a_warning_and_rounded_amounts_are_no_gap(tables, empty_home, tmp_path):
    accounts = without_first_transaction(tables, 2)
    for column in ("amount", "balance"):
        tables["trans"][column] = tables["trans"][column].astype(float).round().astype(int)
    outcome = berka("run", write_extract(tables, tmp_path / "gaps"), home=empty_home)
    outcome.ok()
    assert sorted(re.findall(r"account (\d+) is off", outcome.err)) == sorted(accounts)


@pytest.mark.slow
def test_a_newer_extract_that_has_lost_earlier_history_stops_although_it_adds_up(tables, home, tmp_path):
    trans = tables["trans"]
    recent = trans[trans.date >= "960101"].copy()
    recent = pd.concat([recent, trans[trans.account_id == trans.account_id[0]]]).drop_duplicates().sort_index()
    first = recent.drop_duplicates("account_id").query("not balance.str.startswith('-')").index
    recent.loc[first, "type"], recent.loc[first, "amount"] = "PRIJEM", recent.balance[first]
    tables["trans"], before = recent, current(home)
    message = berka("run", write_extract(tables, tmp_path / "trimmed"), home=home).failed()
    assert "accounts have fewer transactions up to 1997-12-31 than before" in message
    assert "accounts.continues_the_published_data" in failed_checks(home)
    assert current(home) == before


@pytest.mark.slow
def test_a_file_with_exactly_a_sheets_rows_stops_until_a_date_accepts_it(empty_home, tmp_path):
    berka("generate", tmp_path / "big", "--accounts", 4700).ok()
    lines = (tmp_path / "big/trans.asc").read_bytes().splitlines(keepends=True)
    (tmp_path / "big/trans.asc").write_bytes(b"".join(lines[:1_048_576]))
    assert "1,048,575 data rows fill a sheet exactly" in berka("run", tmp_path / "big", home=empty_home).failed()
    assert "transactions.no_file_was_cut_by_a_spreadsheet" in failed_checks(empty_home)
    assert current(empty_home) is None
    berka("run", tmp_path / "big", "--as-of", "1998-06-30", home=empty_home).ok()
    assert len(query(empty_home, "from customer_segments")) > 4000
    shutil.rmtree(tmp_path / "big")
