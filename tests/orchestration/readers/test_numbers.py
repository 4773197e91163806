"""Reading anyone's table for `berka assess` and `berka score`."""

import numpy as np
import pandas as pd
import pytest

from orchestration.errors import DataError
from orchestration.readers.numbers import read_numbers

CLEAN = pd.DataFrame(
    {"town": ["Brno, CZ", "Linz"] * 10, "spend": np.arange(20) * 250.25 - 500, "visits": np.arange(20.0) % 3}
)
CLEAN.loc[4, "visits"] = np.nan


@pytest.fixture
def read(tmp_path):
    def table(text, mark=None):
        (tmp_path / "t.csv").write_text(text, "utf-8")
        return read_numbers(tmp_path / "t.csv", lambda *_: True, "utf-8-sig", mark).reset_index(drop=True)

    return table


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.to_csv(index=False),
        CLEAN.to_csv(index=False, sep=";", decimal=",", na_rep="NA", lineterminator="\r\n"),
        "\ufeffSpending;;\nPrinted 2024;;\n;;\n" + CLEAN.to_csv(index=False, sep=";", decimal=","),
        "Spending, by town\n\n" + CLEAN.to_csv(index=False, sep="\t", na_rep="?") + "\n\n",
        CLEAN.assign(spend=CLEAN.spend.map("${:,.2f}".format)).to_csv(index=False),
        CLEAN.to_csv(sep="|"),
    ],
)
def test_an_ordinary_file_gives_the_clean_table(read, text):
    pd.testing.assert_frame_equal(read(text)[list(CLEAN)], CLEAN)


@pytest.mark.parametrize("ending", ["parquet", "xlsx"])
def test_typed_files_give_the_clean_table(tmp_path, ending):
    path = tmp_path / f"t.{ending}"
    (CLEAN.to_parquet if ending == "parquet" else CLEAN.to_excel)(path, index=False)
    pd.testing.assert_frame_equal(read_numbers(path, lambda *_: True, "utf-8", None).reset_index(drop=True), CLEAN)


def test_a_file_without_a_header_loses_no_row(read):
    assert read("1.5,7\n2.5,8\n").to_dict("list") == {"column 1": [1.5, 2.5], "column 2": [7, 8]}
    assert read("0,1\n2.5,8\n").to_dict("list") == {"0": [2.5], "1": [8]}


@pytest.mark.parametrize(
    ("text", "rows"),
    [("5.1,3.5,setosa\n4.9,3,setosa\n", 2), ("land,1990,2000,2015\nCZ,1,2,3\n", 1), ("400,410,420\n1,2,4\n", 1)],
)
def test_numbers_in_the_first_row_are_data_unless_they_are_years_or_steps(read, text, rows):
    assert len(read(text)) == rows


def test_a_sheet_of_notes_is_passed_over_and_a_flag_may_have_gaps(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Notes": ["From the shop", "Ask Sales"]}).to_excel(book, sheet_name="About", index=False)
        CLEAN.assign(member=[True, False, None, True] * 5).to_excel(book, sheet_name="Data", index=False)
    assert read_numbers(tmp_path / "t.xlsx", lambda *_: True, "utf-8", None).member.dtype == "boolean"


def test_one_column_with_decimal_commas_is_not_split_in_two(read):
    assert read("Title\nspend\n1,5\n2,25\n3,5\n").to_dict("list") == {"spend": [1.5, 2.25, 3.5]}


def test_an_ambiguous_mark_is_asked_for(read):
    with pytest.raises(DataError, match=r"row 2, column a: '1.234' could have .* --decimal"):
        read("a;b\n1.234;jan@example.cz\n")
    assert [read("a;b\n1.234;5\n", mark).a[0] for mark in ".,"] == [1.234, 1234]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CLEAN.to_csv(index=False).replace("0.5", "o.5", 1), "row 4, column spend: 'o.5' is not a number"),
        (CLEAN.to_csv(index=False) + "Total,37547.5,18\n", "row 22: this is a row of totals"),
        ("a,b\n", "no rows below its header"),
        ("\n".join([",".join(f"c{n}" for n in range(501))] * 2), "501 columns; the limit is 500"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read, text, said):
    with pytest.raises(DataError, match=said):
        read(text)
