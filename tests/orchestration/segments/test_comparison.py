"""A new extract is compared with what the home knows, table by table."""

import json

import pytest

from tests.support import berka, current, query, read_extract, releases, write_extract

pytestmark = pytest.mark.slow


def without_accounts(tables, gone):
    cards = tables["card"].disp_id.isin(tables["disp"].disp_id[tables["disp"].account_id.isin(gone)])
    kept = {name: t[~t.account_id.isin(gone)] if "account_id" in t else t for name, t in tables.items()}
    return kept | {"card": tables["card"][~cards]}


def since(tables, day, accounts):
    """These accounts' histories start anew on `day`, with a first entry that makes them add up."""
    trans = tables["trans"]
    trans = trans[(trans.date >= day) | ~trans.account_id.isin(accounts)].copy()
    first = trans[trans.account_id.isin(accounts)].drop_duplicates("account_id").index
    trans.loc[first, "type"] = trans.balance[first].str.startswith("-").map({True: "VYDAJ", False: "PRIJEM"})
    trans.loc[first, "amount"] = trans.balance[first].str.lstrip("-")
    return tables | {"trans": trans}


def old_accounts(tables):
    active = tables["trans"].account_id[tables["trans"].date >= "981201"]
    return tables["account"].query("date < '950101'").account_id.loc[lambda ids: ids.isin(active)]


def stopped(home, tables, folder, *options, **how):
    before = releases(home), current(home)
    message = berka("run", write_extract(tables, folder, **how), *options, home=home).failed()
    assert (releases(home), current(home)) == before
    assert "--accept-changes" in message
    return message


@pytest.fixture(scope="session")
def other_bank(once):
    """It has the same ids as `extract`, and other customers."""
    return once("other-bank", lambda path: berka("generate", path, "--accounts", 300, "--seed", 2).ok())


def test_a_newer_extract_that_lacks_many_accounts_stops_until_that_one_extract_is_accepted(home, tables, tmp_path):
    gone = tables["account"].account_id
    assert "accounts are missing" in stopped(home, without_accounts(tables, gone[:150]), tmp_path / "a", "--refit")
    berka("run", tmp_path / "a", "--accept-changes", home=home).ok()
    (accepted,) = json.loads((home / "current/manifest.json").read_text())["accepted_changes"]
    assert "accounts are missing" in accepted
    assert "accounts are missing" in stopped(home, without_accounts(tables, gone[:200]), tmp_path / "b")
    assert "needs the extract" in berka("run", "--accept-changes", home=home).failed(2)


def test_an_older_extract_that_lacks_accounts_does_not_enter_the_history(later_home, tables, tmp_path):
    few = without_accounts(tables, tables["account"].account_id[:150])
    assert "accounts are missing" in stopped(later_home, few, tmp_path / "a", "--as-of", "1996-12-31")


@pytest.mark.parametrize("options", [[], ["--as-of", "1997-12-31"]], ids=["the current date", "an earlier date"])
def test_a_correction_that_has_lost_part_of_some_histories_stops(later_home, tables, tmp_path, options):
    trimmed = since(tables, "960101", old_accounts(tables)[:32])
    assert "trans: 32 of" in stopped(later_home, trimmed, tmp_path / "a", *options)


def test_a_newer_extract_in_which_many_histories_end_early_stops(home, tables, tmp_path):
    trans = tables["trans"]
    tables["trans"] = trans[(trans.date < "980101") | ~trans.account_id.isin(old_accounts(tables))]
    assert "have no transaction since" in stopped(home, tables, tmp_path / "a")


def test_a_short_month_that_lacks_most_accounts_transactions_stops(home, tables, tmp_path):
    berka("run", write_extract(tables, tmp_path / "a"), "--as-of", "1998-01-31", home=home).ok()
    tables["trans"] = tables["trans"].query("date <= '980131' or account_id < '2'")
    tables["account"] = tables["account"].query("date <= '980131'")
    kept = without_accounts(tables, set(tables["disp"].account_id) - set(tables["account"].account_id))
    assert "no transaction since 1998-01-31" in stopped(home, kept, tmp_path / "b", "--as-of", "1998-02-28")


def test_purposes_that_have_been_blanked_stop(home, tables, tmp_path):
    tables["trans"]["k_symbol"] = tables["trans"].k_symbol.replace("DUCHOD", "")
    assert "lost an operation or a purpose" in stopped(home, tables, tmp_path / "a")


def test_a_correction_of_a_date_that_is_only_in_the_history_is_compared_too(home, extract, tables, tmp_path):
    berka("run", extract, "--as-of", "1996-12-31", home=home).ok()
    cut = tables | {"card": tables["card"].head(1)}
    assert "card: it has" in stopped(home, cut, tmp_path / "a", "--as-of", "1996-12-31")


def test_files_cut_between_two_rows_are_each_named(home, tables, tmp_path):
    cut = {name: tables[name].head(1) for name in ("card", "loan", "order")}
    message = stopped(home, tables | cut, tmp_path / "a")
    assert all(f"{what} are missing" in message for what in ("cards", "loans", "standing orders"))


def test_another_bank_stops_whether_or_not_it_has_the_same_ids(later_home, other_bank, tmp_path):
    tables = read_extract(other_bank)
    message = stopped(later_home, tables, tmp_path / "same-ids")
    assert "another opening date" in message
    assert "another owner" in message
    for table in tables.values():
        if "account_id" in table:
            table["account_id"] = "9000" + table.account_id
    assert "300 of 300 accounts are missing" in stopped(later_home, tables, tmp_path / "other-ids")


def test_real_data_does_not_enter_a_synthetic_home_and_if_it_is_forced_to_the_mark_stays(home, tables, tmp_path):
    message = stopped(home, tables, tmp_path / "real", synthetic=False)
    assert "the home's data is synthetic.\nGive each a home of its own." in message
    assert "Export it again" not in message
    berka("run", tmp_path / "real", "--accept-changes", home=home).ok()
    assert query(home, "from release_info").is_synthetic[0]


def test_a_year_of_ordinary_attrition_passes(home, tables, tmp_path):
    tables = without_accounts(tables, tables["account"].account_id.sample(frac=0.12, random_state=0))
    tables["loan"] = tables["loan"].query("status != 'A'")
    tables["order"] = tables["order"].sample(frac=0.85, random_state=0)
    tables["card"] = tables["card"].sample(frac=0.85, random_state=0)
    berka("run", write_extract(tables, tmp_path / "a"), home=home).ok()
    assert json.loads((home / "current/manifest.json").read_text())["accepted_changes"] == []
