import pandas as pd

from tests.support import TABLES, berka, read_extract


def test_the_same_seed_gives_the_same_bytes_and_another_seed_does_not(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        berka("generate", tmp_path / name, "--accounts", 20, "--seed", seed).ok()
    a, b, c = ([(tmp_path / name / f"{table}.asc").read_bytes() for table in TABLES] for name in "abc")
    assert a == b != c


def test_every_balance_is_the_one_before_plus_the_amount(tables):
    trans = tables["trans"].astype({"amount": float, "balance": float})
    signed = trans.amount.where(trans.type == "PRIJEM", -trans.amount)
    assert (signed.groupby(trans.account_id).cumsum() - trans.balance).abs().max() < 1e-6


def test_some_accounts_are_overdrawn_and_some_brand_new(tables):
    assert 0 < tables["trans"].balance.str.startswith("-").groupby(tables["trans"].account_id).any().mean() < 0.2
    assert (tables["account"].date >= "981201").any()


def test_an_earlier_snapshot_is_the_start_of_the_later_one(tables, tmp_path):
    berka("generate", tmp_path / "early", "--accounts", 300, "--seed", 1, "--until", "1995-06-14").ok()
    early = read_extract(tmp_path / "early")
    for name in ("trans", "account"):
        pd.testing.assert_frame_equal(early[name], tables[name].query("date <= '950614'").reset_index(drop=True))


def test_it_never_writes_over_a_folder_in_use(extract):
    assert "not an empty folder" in berka("generate", extract).failed(2)
