"""Any combination of the ordinary forms gives exactly the clean features."""

import random
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.support import berka, new_home, read_extract

DATES = {"account": "date", "trans": "date", "loan": "date", "card": "issued"}
MONEY = {"trans": ["amount", "balance"], "order": ["amount"], "loan": ["amount", "payments"]}
CODES = {"account": ["frequency"], "trans": ["type", "operation", "k_symbol"], "disp": ["type"], "order": ["k_symbol"]}
NAMES = {
    "trans": ["trans", "transaction", "Transactions"],
    "disp": ["disp", "disposition"],
    "order": ["ORDER", "orders"],
}
HEADERS = {"trans_id": "transaction_id", "disp_id": "disposition_id", "A1": "district_id"}
ENGLISH = {
    **{"PRIJEM": "credit", "VYDAJ": "withdrawal", "VYBER": "withdrawal in cash", "VKLAD": "credit in cash"},
    **{"DUCHOD": "old-age pension", "SIPO": "household", "POPLATEK MESICNE": "monthly issuance", "UROK": "úrok"},
}
DATE_FORMS = ["%y%m%d", "%Y%m%d", "%Y-%m-%d", "%d.%m.%Y", "%-d.%-m.%y", "%d/%m/%Y", "%-m/%-d/%Y"]


def respell_values(name, table, draw):
    if name in DATES:
        days = pd.to_datetime(table[DATES[name]].str[:6], format="%y%m%d")
        table[DATES[name]] = days.dt.strftime(draw.choice(DATE_FORMS) + draw.choice(["", " 00:00:00", " 13:05"]))
    thousands, point = draw.choice([("", "."), ("", ","), (",", "."), (".", ","), ("\xa0", ",")])
    for column in MONEY.get(name, []):
        table[column] = table[column].astype(float).map("{:,.2f}".format).str.translate({44: thousands, 46: point})
    for column in CODES.get(name, []):
        codes = table[column].replace(ENGLISH) if draw.random() < 0.5 else table[column]
        table[column] = codes.map(draw.choice([str, str.lower, str.title, " {} ".format]))
    for column in [*table.filter(regex="_id$|^account$")] if draw.random() < 0.3 else []:
        table[column] = table[column].mask(table[column] != "", table[column] + point + "0")
    if name == "client" and draw.random() < 0.5:
        number = table.pop("birth_number").astype(int)
        is_woman = number // 100 % 100 > 50
        born = pd.to_datetime(
            (number - 5000 * is_woman).map("19{:06d}".format).str.replace("0229$", "0228", regex=True)
        )
        table = table.assign(gender=np.where(is_woman, "F", "M"), birth_date=born.dt.strftime("%Y-%m-%d"))
    return table.mask(table.map(str.strip) == "", draw.choice(["", "\\N", "NULL", "NA", "?"]))


def with_real_types(name, table):
    """As pandas would hold it: ids with gaps become floats."""
    table = table.replace("", None)
    if name in DATES:
        table[DATES[name]] = pd.to_datetime(table[DATES[name]].str[:6], format="%y%m%d")
    return table.assign(
        **{c: pd.to_numeric(table[c]) for c in table.filter(regex="_id$|^account|amount|balance|birth")}
    )


def write(name, table, folder, draw):
    ending = draw.choice([".asc", ".csv", ".TSV", ".txt", ".csv.gz", ".parquet", ".xlsx"])
    typed = ending in (".parquet", ".xlsx") and draw.random() < 0.7
    table = with_real_types(name, table) if typed else respell_values(name, table, draw)
    table = table.assign(note='a "note"; with, all | of\tthem') if draw.random() < 0.3 else table
    table = table.sample(frac=1, random_state=draw.randrange(99))[draw.sample(list(table), table.shape[1])]
    table = table.rename(columns=draw.choice([{}, HEADERS])).rename(columns=draw.choice([str, str.upper]))
    path, index = folder / (draw.choice(NAMES.get(name, [name])) + ending), draw.random() < 0.3
    if ending == ".parquet":
        return table.to_parquet(path, index=index)
    if ending == ".xlsx":
        return table.to_excel(path, index=index, startrow=draw.choice([0, 2]))
    delimiter, end = draw.choice(";,\t|"), draw.choice(["\n", "\r\n", "\r"])
    above = draw.choice(["", "\ufeff", f"Export of {name}{end}{end}", f"\ufeffExport{delimiter * 3}{end}"])
    text = (
        above
        + table.to_csv(sep=delimiter, lineterminator=end, index=index)
        + draw.choice(["", end, delimiter * 2 + end])
    )
    with pd.io.common.get_handle(path, "wb", compression="infer", is_text=False) as opened:
        return opened.handle.write(text.encode())


@pytest.fixture(scope="session")
def clean(once):
    """A bank of the 2020s, so that its two-digit years are put to the test as well."""

    def make(path):
        berka("generate", new_home(path) / "bank", "--accounts", 90, "--seed", 3, "--start-year", 2019).ok()
        berka("features", path / "bank", "-o", path / "features.parquet", home=path).ok()

    return once("clean", make)


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 12))])
def test_random_combinations_of_forms_give_identical_features(clean, seed, tmp_path):
    draw = random.Random(seed)
    awkward = tmp_path / "it's {{ a }} [pří]liš*%s;x=1"
    folder = awkward / '{% bank %}\'s "copy"'
    (folder / "inner").mkdir(parents=True)
    for name, table in read_extract(clean / "bank").items():
        write(name, table, folder / "inner", draw)
    source = shutil.make_archive(folder, "zip", folder / draw.choice([".", "inner"])) if seed % 2 else folder
    berka("features", source, "-o", awkward / "out.parquet", home=new_home(awkward / "home")).ok()
    with (awkward / "out.parquet").open("rb") as file:
        pd.testing.assert_frame_equal(
            pd.read_parquet(file), pd.read_parquet(clean / "features.parquet"), check_exact=True
        )
    assert pd.read_parquet(clean / "features.parquet").observed_months.max() <= 72


@pytest.mark.slow
def test_a_bank_without_cards_or_districts_says_so_and_is_published(extract, tmp_path):
    folder = shutil.copytree(extract, tmp_path / "bank", ignore=shutil.ignore_patterns("card.*", "district.*"))
    home = new_home(tmp_path / "it's a {{ home }} [1]*", "tables.card.absent = true\ntables.district.absent = true")
    berka("run", folder, home=home).ok()
    counts = (
        "select sum(card_count), count(region), count(age) from customer_behavior_features natural join account_context"
    )
    assert berka("sql", counts, "--format", "csv", home=home).ok().split()[-1] == "0,0,300"
