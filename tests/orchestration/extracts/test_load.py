"""From files to text tables: the same rows from any layout, and a named cause for any damage."""

import gzip
import shutil
import zipfile

import pandas as pd
import pytest

from orchestration.config.settings import Settings
from orchestration.errors import DataError
from orchestration.extracts.find import find_files
from orchestration.extracts.load import load_extract
from orchestration.readers import delimited

HEADER = "account_id;district_id;frequency;date"
ROWS = ["1;5;POPLATEK MESICNE;930101", "2;7;POPLATEK TYDNE;930102"]
CLEAN = "\n".join([HEADER, *ROWS, ""])


@pytest.fixture
def folder(extract, tmp_path):
    copy = shutil.copytree(extract, tmp_path / "extract", ignore=shutil.ignore_patterns("account.asc", "trans.asc"))
    (copy / "trans.asc").write_bytes(b"".join((extract / "trans.asc").read_bytes().splitlines(keepends=True)[:20]))
    return copy


@pytest.fixture
def load(folder, tmp_path):
    def accounts(content=CLEAN, name="account.csv", path=folder, **settings):
        if content is not None:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        chosen = Settings.model_validate(settings)
        shutil.rmtree(tmp_path / "work", ignore_errors=True)
        load_extract(find_files(path, chosen), chosen, None, tmp_path / "work")
        return pd.concat(map(pd.read_parquet, sorted(tmp_path.glob("work/raw/account-*")))).set_index("source_row")

    return accounts


def assert_clean(table):
    assert [";".join(row) for row in table.to_numpy()] == [f"{row};" for row in ROWS]  # With no closed_date.


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(";", delimiter) for delimiter in ",\t|"),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\n\n", "\n;;;\n", "\n \n")),
        CLEAN.replace("\n", "\r\n", 1),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        "sep=;\nAccounts, as of 1998\n;;;\n" + CLEAN,
        CLEAN.replace(HEADER, ' Account ID;"DistrictId";FREQUENCY ;Date'),
        CLEAN.replace("\n", ";\n"),
        ';date;note;account_id;frequency;district_id\n0;930101;"a;\nb";1;POPLATEK MESICNE;5\n'
        '1;930102;5" disk;2;POPLATEK TYDNE;7\n',
    ],
)
def test_an_ordinary_layout_gives_the_clean_rows(load, content):
    assert_clean(load(content))


def test_rows_keep_the_numbers_that_a_spreadsheet_shows_across_blocks(load, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 300)
    lines = ["Title", f"{HEADER};note", *(f'{n};1;x;930101;"two\nlines"' if n % 7 else " " for n in range(3, 400))]
    table = load("\n".join(lines))
    assert table.index.tolist() == table.account_id.astype(int).tolist() == [n for n in range(3, 400) if n % 7]


@pytest.mark.parametrize("name", ["ACCOUNTS.TXT", "Account.tsv", "account.asc.gz", "accounts.CSV.GZ"])
def test_usual_names_and_endings_are_found(load, name):
    assert_clean(load(gzip.compress(CLEAN.encode()) if name.lower().endswith("gz") else CLEAN, name))


def pack(folder, path, inside="", extra=()):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.iterdir():
            archive.write(file, inside + file.name)
        for name, content in extra:
            archive.writestr(name, content)
    return path


def test_a_zip_with_a_folder_and_litter_inside_is_read_and_nothing_is_unpacked(load, folder, tmp_path):
    extra = [
        ("data/account.csv", CLEAN),
        ("__MACOSX/data/._account.csv", "x"),
        ("../outside.csv", "x"),
        ("data/README", "x"),
    ]
    assert_clean(load(None, path=pack(folder, tmp_path / "e.zip", "data/", extra)))
    assert not [*tmp_path.rglob("outside.csv"), *tmp_path.parent.glob("outside.csv")]


def test_a_banks_own_names_and_encoding_are_settings(load, folder):
    (folder / "card.asc").unlink()
    content = CLEAN.replace("date", "založen").encode("cp1250")
    own = {
        "account": {"file": "účty_*", "columns": {"date": "Založen"}, "encoding": "cp1250"},
        "card": {"absent": True},
    }
    assert_clean(load(content, "Účty_1998 [final].dat", tables=own))


@pytest.mark.parametrize(
    ("content", "name", "said"),
    [
        (None, "", r"No file for the table account.*\n\[tables.account\]\nfile = "),
        ("", "account.csv", "account.csv is empty"),
        (HEADER + "\n", "account.csv", "account.csv is empty below its header"),
        (
            CLEAN.replace("date", "opened"),
            "account.csv",
            r"no column date. Not recognised: opened.*\n\[tables.account.columns\]\ndate = ",
        ),
        ("\n".join(ROWS), "account.csv", "seems to have no header row. Add"),
        (CLEAN.replace("\n", ";date\n"), "account.csv", "two columns for date"),
        (CLEAN + "3;1", "account.csv", "the header has 4 fields, but row 4 has 2. The file is cut off"),
        (CLEAN.replace("TYDNE", "A;B"), "account.csv", "row 3 has 5"),
        (CLEAN + '3;1;x;"9301', "account.csv", "cut off inside a quoted value"),
        (CLEAN.replace("930101", '"930101'), "account.csv", "row 2, column date: a quote opens and swallows"),
        (
            CLEAN.replace("TYDNE", "TÝDNĚ").encode("cp1250"),
            "account.csv",
            r"not utf-8 text.*\n\[tables.account\]\nencoding = ",
        ),
        (CLEAN.encode("utf-16"), "account.csv", "not utf-8 text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "account.csv.gz", "cut off or damaged"),
        (CLEAN, "account.parquet", "cut off or damaged"),
        (CLEAN, "account.xlsx", "not a whole workbook"),
        pytest.param("x" * 200_000, "account.csv", "a line of over 100,000 characters", id="long first line"),
        pytest.param(
            CLEAN + "\n" * 200 + "x" * 9_000_000, "account.csv", "row 204: the line is over the limit", id="long line"
        ),
        pytest.param(
            gzip.compress((CLEAN + f"{ROWS[0]}\n" * 2_000_000).encode()),
            "account.csv.gz",
            "over 200 times",
            id="expansion",
        ),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(load, content, name, said):
    with pytest.raises(DataError, match=said):
        load(content, name)


def test_a_folder_of_several_extracts_is_told_from_one_that_lacks_a_table(load, folder, tmp_path):
    for month in ("1998-11", "1998-12"):
        shutil.copytree(folder, tmp_path / "bank" / month)
    with pytest.raises(DataError, match=r"1998-12\. If those are extracts, run them one by one"):
        load(path=tmp_path / "bank")
    (folder / "account.csv").rename(folder / "konta.csv")
    with pytest.raises(DataError, match=r"konta\.csv[^.]*\. Add account\.csv"):
        load(None)


def test_a_parquet_file_that_is_damaged_inside_is_refused(load):
    content = pd.DataFrame([row.split(";") for row in ROWS], columns=HEADER.split(";")).to_parquet()
    with pytest.raises(DataError, match="cut off or damaged"):
        load(content[:4] + b"\xff" * 60 + content[64:], "account.parquet")


def test_the_problems_of_all_files_come_at_once(load, folder):
    shutil.copy(folder / "order.asc", folder / "orders.csv")
    (folder / "loan.asc").write_text("")
    (folder / "card.asc").unlink()
    with pytest.raises(
        DataError, match=r"(?s)order.asc and orders.csv both.*table card.*absent = true.*loan.asc is empty"
    ):
        load()


def test_a_table_that_goes_on_over_two_sheets_is_refused(load, folder):
    frame = pd.DataFrame([row.split(";") for row in ROWS], columns=HEADER.split(";"))
    with pd.ExcelWriter(folder / "account.xlsx") as book:
        pd.DataFrame({"About": ["An export"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="One", startrow=3, startcol=1)
    assert load(None).index.tolist() == [5, 6]
    with pd.ExcelWriter(folder / "account.xlsx", mode="a") as book:
        frame.to_excel(book, sheet_name="Two")
    with pytest.raises(DataError, match=r"several sheets \(One, Two\)"):
        load(None)


def test_a_zip_that_is_cut_off_or_expands_past_the_limit_is_refused_before_it_is_read(folder, tmp_path):
    archive = pack(folder, tmp_path / "e.zip", extra=[("account.csv", b"0" * 60_000_000)])
    with pytest.raises(DataError, match="unpacks to over 200 times"):
        find_files(archive, Settings())
    archive.write_bytes(archive.read_bytes()[:-200])
    with pytest.raises(DataError, match="not a whole zip"):
        find_files(archive, Settings())
