"""A table, saved as people and programs save it, gives `assess` and `score` the clean result or names the cause."""

import json
import uuid

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import SCORABLE, berka, query

_rng = np.random.default_rng(3)
CLEAN = pd.DataFrame(_rng.normal([500, 20, 40], [40, 3, 5], (80, 3)).round(2), columns=["spend", "visits", "basket"])


def assessed(path, *options):
    found = json.loads(berka("assess", path, "--json", "--k", 2, *options).ok())
    return sorted(found["columns"]), found["rows"], found["rows_left_out"], found["evaluation"], found["boundaries"]


def workbook(path, **cells):
    CLEAN.to_excel(path, index=False)
    book = openpyxl.load_workbook(path)
    for place, value in cells.items():
        book.active[place] = value
    book.save(path)


def with_sheet(path, **notes):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(notes).to_excel(book, sheet_name="Notes", index=False)
        CLEAN.to_excel(book, sheet_name="Data", index=False)


def with_uuid(path):
    ids = pa.array([uuid.UUID(int=2**127 + n).bytes for n in range(len(CLEAN))], pa.uuid())
    pq.write_table(pa.table(CLEAN).append_column("customer", ids).append_column("photo", ids.storage), path)


HEADER, _, ROWS = CLEAN.to_csv(index=False).partition("\n")
GAPPY = [*range(40), *range(5000, 5040)]
FORMS = {
    "delimiter after each row.csv": lambda path: path.write_text(f"{HEADER}\n" + ROWS.replace("\n", ",\n")),
    "delimiter after the header.csv": lambda path: path.write_text(f"{HEADER},\n{ROWS}"),
    "literal quotes.csv": lambda path: CLEAN.map('"{}"'.format).rename(columns='"{}"'.format).to_csv(path, index=False),
    "other order of columns.csv": lambda path: CLEAN[["basket", "spend", "visits"]].to_csv(path, index=False),
    "underscores.csv": lambda path: CLEAN.assign(cohort=["2021_03", "2023_09"] * 40).to_csv(path, index=False),
    "stored index.parquet": lambda path: CLEAN.set_axis(GAPPY).to_parquet(path),
    "named index.parquet": lambda path: CLEAN.set_axis(GAPPY).rename_axis("customer").to_parquet(path),
    "uuid.parquet": with_uuid,
    "notes.xlsx": lambda path: with_sheet(path, Notes=["Exported 3 May 2024"]),
    "summary.xlsx": lambda path: with_sheet(path, column=list(CLEAN), mean=[500, 20, 40]),
    "far cell.xlsx": lambda path: workbook(path, XFD1048576="x"),
    "cell beside the table.xlsx": lambda path: workbook(path, ZZ7="check this"),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "clean.csv"
    CLEAN.to_csv(path, index=False)
    return assessed(path)


@pytest.mark.parametrize("name", FORMS)
def test_an_ordinary_form_gives_the_clean_result(clean, tmp_path, name):
    FORMS[name](tmp_path / name)
    assert assessed(tmp_path / name) == clean


@pytest.mark.parametrize("value", ["#REF!", "#N/A", "#DIV/0!", "=A2*2"])
def test_cells_whose_value_the_workbook_cannot_give_are_not_blanks(tmp_path, value):
    workbook(tmp_path / "t.xlsx", **{f"C{row}": value for row in range(5, 25)})
    assert "row 5, column basket" in berka("assess", tmp_path / "t.xlsx").failed()


@pytest.mark.parametrize(("value", "said"), [("inf", "not a finite"), ("-1e300", "limit"), ("#N/A", "spreadsheet")])
def test_a_value_that_is_no_usable_number_is_not_taken_for_a_missing_one(tmp_path, value, said):
    table = CLEAN.astype(str)
    table.loc[3, "visits"] = value
    table.to_csv(tmp_path / "t.csv", index=False)
    message = berka("assess", tmp_path / "t.csv").failed()
    assert "row 5" in message.lower()
    assert "visits" in message
    assert said in message


def test_a_column_too_small_to_square_is_refused_by_name(tmp_path):
    CLEAN.assign(visits=CLEAN.visits * 1e-300).to_csv(tmp_path / "t.csv", index=False)
    assert "column visits span only" in berka("assess", tmp_path / "t.csv").failed()


@pytest.mark.parametrize("is_continued", [True, False], ids=["rows without a header", "another table"])
def test_a_second_sheet_of_data_is_never_passed_over(tmp_path, is_continued):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        CLEAN[:60].to_excel(book, sheet_name="One", index=False)
        rest = CLEAN[77:] if is_continued else CLEAN[40:].add_prefix("other ")
        rest.to_excel(book, sheet_name="Two", index=False, header=not is_continued)
    assert "several sheets (One, Two)" in berka("assess", tmp_path / "t.xlsx").failed()


def test_a_word_among_numbers_is_shown_only_by_its_shape(tmp_path):
    CLEAN.astype(object).replace(CLEAN.spend[0], "Jana 706213/1234").to_csv(tmp_path / "t.csv", index=False)
    assert "row 2, column spend: 'Xxxx ######/####'" in berka("assess", tmp_path / "t.csv").failed()


@pytest.fixture
def score(twice_published, tmp_path):
    def run(change):
        features = query(twice_published, SCORABLE)
        features.assign(**change(features)).to_csv(tmp_path / "in.csv", index=False)
        return berka("score", tmp_path / "in.csv", "-o", tmp_path / "out.csv", home=twice_published)

    return run


def test_score_refuses_shares_written_as_percentages_and_money_in_another_unit(score):
    assert "between 0 and 1" in score(lambda f: 100 * f.filter(like="_share")).failed()
    assert "average_inflow" in score(lambda f: 100 * f[["average_inflow", "average_balance"]]).failed()


def test_score_reads_a_percent_sign_as_hundredths(score, twice_published, tmp_path):
    score(lambda f: f.filter(like="_share").map("{:.10%}".format, na_action="ignore")).ok()
    published = query(twice_published, "from customer_segments").segment_id.astype(float)
    pd.testing.assert_series_equal(pd.read_csv(tmp_path / "out.csv").segment_id.astype(float), published)
