"""Extracts as other systems write them give the clean features, or name the cause."""

import csv
import re
import shutil
import struct
import zipfile
import zlib

import inflate64
import pandas as pd
import pytest

from tests.support import berka, new_home, read_extract, write_extract


@pytest.fixture(scope="session")
def small(once):
    def make(path):
        berka("generate", new_home(path) / "bank", "--accounts", 40, "--seed", 4).ok()
        berka("features", path / "bank", "-o", path / "features.parquet", home=path).ok()

    return once("small", make)


@pytest.fixture
def tables(small):
    return read_extract(small / "bank")


@pytest.fixture
def features(small, tmp_path):
    """Runs an extract. If that succeeds, it must have given the clean features."""

    def run(source, settings=""):
        outcome = berka("features", source, "-o", tmp_path / "f.parquet", home=new_home(tmp_path / "home", settings))
        if outcome.code == 0:
            pd.testing.assert_frame_equal(*map(pd.read_parquet, (tmp_path / "f.parquet", small / "features.parquet")))
        return outcome

    return run


def test_literal_quotes_trailing_delimiters_merged_cells_unused_types_and_missing_headers(tables, features, tmp_path):
    folder = write_extract(tables, tmp_path / "bank")
    for name in ("trans", "disp", "client"):
        quoted = tables[name].map('"{}"'.format).rename(columns='"{}"'.format)
        quoted.to_csv(folder / f"{name}.asc", index=False, quoting=csv.QUOTE_ALL)
    header, _, rows = (folder / "order.asc").read_text().partition("\n")
    (folder / "order.asc").write_text(header + "\n" + rows.replace("\n", ";\n"))
    (folder / "card.asc").unlink()
    tables["card"].assign(token=b"\xff\xfe").to_parquet(folder / "card.parquet")
    (folder / "disp.asc").unlink()
    tables["disp"].sort_values("type").set_index(["type", "disp_id"]).to_excel(folder / "disp.xlsx")  # It merges cells.
    tables["account"].to_csv(folder / "account.asc", header=False, index=False)
    assert re.search(r"\[tables.account\]\nheader = ", features(folder).failed())
    headers = "".join(f"tables.{name}.header = {list(tables[name])}\n" for name in ("account", "loan"))
    features(folder, headers).ok()  # loan.asc has a header row as well.


def test_a_zip_as_windows_writes_a_large_one(small, features, tmp_path):
    """Deflate64, and backslashes between folders. Python cannot write it, so the members' headers are patched."""
    with zipfile.ZipFile(tmp_path / "bank.zip", "w") as archive:
        for file in (small / "bank").iterdir():
            content, packer = file.read_bytes(), inflate64.Deflater()
            archive.writestr(f"export\\{file.name}", packer.deflate(content) + packer.flush())
            member = archive.infolist()[-1]
            member.compress_type, member.file_size, member.CRC = 9, len(content), zlib.crc32(content)
    features(tmp_path / "bank.zip").ok()
    packed = (tmp_path / "bank.zip").read_bytes()
    (tmp_path / "bank.zip").write_bytes(packed.replace(struct.pack("<I", member.CRC), b"\0\0\0\0"))
    assert "damaged" in features(tmp_path / "bank.zip").failed()


@pytest.mark.slow
def test_where_the_day_depends_on_a_time_zone_it_is_asked_for(tables, features, tmp_path):
    def in_utc(column):
        return pd.to_datetime(column.str[:6], format="%y%m%d").dt.tz_localize("Europe/Prague").dt.tz_convert("UTC")

    trans = tables.pop("trans")
    tables["account"]["date"] = in_utc(tables["account"].date).dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    tables["loan"]["date"] = in_utc(tables["loan"].date).dt.tz_localize(None)
    tables["card"]["issued"] = in_utc(tables["card"].issued).dt.tz_convert("Europe/Prague")
    folder = write_extract(tables, tmp_path / "bank")
    trans.assign(date=in_utc(trans.date)).to_parquet(folder / "trans.parquet")
    message = features(folder).failed()
    assert re.findall(r"\[tables.(\w+)\]\ntimezone = ", message) == ["account", "loan", "trans"]
    features(folder, "input.timezone = 'Europe/Prague'").ok()


def test_errors_in_a_workbook_and_repeated_transactions_are_called_what_they_are(tables, features, tmp_path):
    trans, orders = tables.pop("trans"), tables.pop("order")
    folder = write_extract(tables, tmp_path / "bank")
    orders.loc[0, "k_symbol"], orders.loc[1, "bank_to"], orders.loc[2, "account_to"] = "#REF!", "#N/A", "=D2"
    orders.to_excel(folder / "order.xlsx", index=False)
    again = trans.drop_duplicates("account_id", keep="last")
    pd.concat([trans, again.assign(trans_id="9000" + again.trans_id)]).to_csv(folder / "trans.csv", index=False)
    message = features(folder).failed()
    for row, column in ((2, "k_symbol"), (3, "bank_to"), (4, "account_to")):
        assert re.search(f"order.xlsx, row {row}, column {column}: .* spreadsheet", message)
    assert "repeated" in message
    assert "missing" not in message


@pytest.mark.slow
def test_the_lines_that_an_error_offers_do_not_run_until_someone_fills_them_in(tables, features, tmp_path):
    tables["trans"]["type"] = tables["trans"].type.replace({"VYDAJ": "DR"})
    tables["disp"]["type"] = tables["disp"].type.replace({"OWNER": "MAJITEL"})
    tables["loan"] = tables["loan"].assign(date="02/01/1998", amount="1.234", payments="100")
    folder = write_extract(tables, tmp_path / "bank")
    messages = features(folder).failed()
    (folder / "card.asc").write_bytes("číslo".encode("cp1250"))
    (folder / "orders.csv").touch()
    messages += features(folder).failed()
    offered = re.findall(r"berka\.toml:\n\[(.+)\]\n(.+)", messages)
    assert len(offered) == 6
    for section, line in offered:
        assert "berka.toml" in features(folder, f"{section}.{line}").failed(2)


def in_parts(tables, folder):
    """Yearly files, Hive's folders with a column in their names, and Spark's folder of parts."""
    write_extract({name: tables[name] for name in ("account", "card", "client", "district", "loan")}, folder)
    for year, rows in tables["trans"].groupby(tables["trans"].date.str[:2]):
        rows.to_csv(folder / f"Transactions_19{year}.csv", index=False)
    for role, rows in tables["disp"].groupby("type"):
        (folder / f"disp/year=1998/type={role}").mkdir(parents=True)
        rows.drop(columns="type").to_parquet(folder / f"disp/year=1998/type={role}/data.parquet")
    (folder / "order.parquet").mkdir()
    (folder / "order.parquet/_SUCCESS").touch()
    for number, rows in enumerate((tables["order"][:5], tables["order"][:0], tables["order"][5:])):
        rows.to_parquet(folder / f"order.parquet/part-{number:05d}.snappy.parquet")
    return folder


def test_tables_in_many_files_give_the_clean_features_also_from_a_zip(tables, features, tmp_path):
    features(shutil.make_archive(tmp_path / "packed", "zip", tmp_path, in_parts(tables, tmp_path / "bank").name)).ok()


@pytest.mark.slow
def test_a_missing_part_is_named_by_its_dates_and_a_bad_value_by_its_part(tables, features, tmp_path):
    tables["order"].loc[6, "amount"] = "12x"
    folder = in_parts(tables, tmp_path / "bank")
    (folder / "Transactions_1997.csv").unlink()
    message = features(folder).failed()
    assert "trans (5 parts): the time from 1997-01-01 to 1997-12-31 has no transaction" in message
    assert "order.parquet/part-00002.snappy.parquet, row 2, column amount: '12x'" in message
    tables["trans"].to_csv(folder / "trans.csv")
    (folder / "disp/year=1998/notes.csv").write_text("a,b")
    message = features(folder).failed()
    assert "both look like the table trans" in message
    assert "disp/year=1998/notes.csv has no column" in message
    target = folder / "order.parquet/part-00000.snappy.parquet"
    assert "Name another" in berka("features", folder, "-o", target, home=tmp_path / "home").failed(2)
