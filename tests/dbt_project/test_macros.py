"""The conversions, in real DuckDB, and dbt's own unit tests."""

import shutil
from datetime import date

import duckdb
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestration import sql
from orchestration.config import package
from orchestration.home import Home
from orchestration.warehouse.project import prepare_project

MACROS = sql.macros()


def convert(expression, text):
    return duckdb.connect().execute(f"select {expression} from (select ?::varchar as x)", [text]).fetchone()[0]


def read_dates(texts, order=None, zone=None):
    db = duckdb.connect()
    db.register("given", pd.DataFrame({"x": texts}))
    db.register("formats", pd.read_csv(package.DBT_PROJECT / "seeds/date_formats.csv"))
    db.execute(
        f"""create table texts as select distinct '' as table_name, '' as column_name, x,
        {MACROS.date_key("x")} as written, 1 as row_count, ?::varchar as date_order,
        ?::varchar as timezone from given""",
        [order, zone],
    )
    readings = f"select x, reading from texts left join ({MACROS.read_dates('texts', 'formats')}) using (written)"
    return list(map(dict(db.sql(readings).fetchall()).get, texts))


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        *[
            (text, ".", 1234.5)
            for text in ("1234.50", " 1234.5 ", "1,234.50", "1 234.5", "1'234.50", "$1,234.50", "1.2345e3")
        ],
        *[
            (text, ",", 1234.5)
            for text in ("1234,5", "1.234,50", "1\xa0234,50", "1\u202f234,5", "1 234,50 Kč", "1,2345E+03")
        ],
        *[(text, ".", -12.5) for text in ("-12.5", "−12.5", "(12.50)", "12.5-")],
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
        ("1 234", None, 1234),
        *[(text, None, None) for text in ("1,234", "1.234")],
        *[
            (text, ".", None)
            for text in ("12,5", "1,23,4", "1.2.3", "12abc", "", "-", "NaN", "inf", "1 2", "0x1F", "1_000")
        ],
        ("12.5", ",", None),
    ],
)
def test_a_number_is_read_by_its_columns_decimal_mark_or_not_at_all(text, mark, number):
    assert convert(MACROS.to_number("x", sql.literal(mark) if mark else "null") + "::double", text) == number


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("62457513.0", 62457513),
        (" 7", 7),
        ("007", 7),
        ("1,117,247", 1117247),
        ("1e+05", 100000),
        ("1.6", None),
        ("6.24575E+07", None),
    ],
)
def test_an_id_is_never_rounded(text, number):
    assert convert(MACROS.to_integer("x", "'.'"), text) == number


@pytest.mark.parametrize(
    ("text", "vote"),
    [
        ("1.5", 1),
        ("0.123", 1),
        ("1,234.5", 1),
        ("1,234,567", 1),
        ("1,5", -1),
        ("1.234,5", -1),
        ("1.234", 0),
        ("1,234", 0),
        ("12", 0),
    ],
)
def test_only_an_unambiguous_number_votes_for_a_decimal_mark(text, vote):
    assert convert(MACROS.decimal_mark_vote("x"), text) == vote


@pytest.mark.parametrize("text", ["", " ", "\\N", "NULL", "null", "NA", " ? ", "nan", "\xa0"])
def test_markers_of_a_missing_value_are_null(text):
    assert convert(MACROS.to_text("x"), text) is None


@pytest.mark.parametrize(
    "text", ["34144500", "34144500.0", "34,144,500", "34.144.500,00", "34\xa0144\xa0500", ' "34144500"']
)
def test_an_account_number_is_the_same_however_it_is_written(text):
    assert convert(MACROS.to_account_number("x"), text) == "34144500"


FORMS = [
    *(
        "%y%m%d",
        "%y%m%d 00:00:00",
        "%y%m%d.0",
        "%Y%m%d",
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d 00:00:00.000",
        "%Y/%m/%d",
    ),
    *(
        "%d.%m.%Y",
        "%-d. %-m. %Y",
        "%d.%m.%y",
        "%d/%m/%Y",
        "%-m/%-d/%Y 12:00 AM",
        "%m/%d/%y",
        "%d-%m-%Y",
        "%d-%b-%y",
        "%B %-d, %Y",
    ),
]


@given(st.lists(st.dates(date(1970, 1, 1), date(2025, 12, 31)), max_size=5), st.sampled_from(FORMS))
def test_a_column_of_dates_reads_back_in_any_form_once_one_date_tells_day_from_month(days, form):
    days = [*days, date(2024, 1, 25)]
    assert read_dates([day.strftime(form) for day in days]) == days


def test_dates_that_do_not_tell_day_from_month_wait_for_the_setting():
    texts = ["01/02/2020", "03/03/2020"]
    assert read_dates(texts) == [None, date(2020, 3, 3)]
    assert [read_dates(texts, order)[0] for order in ("dmy", "mdy")] == [date(2020, 2, 1), date(2020, 1, 2)]


def test_a_date_in_another_form_than_its_column_is_not_guessed():
    assert read_dates(["25/01/2020", "26/01/2020", "01/27/2020", "2020-01-02", "31/02/2020"])[2:] == [None] * 3


@pytest.mark.parametrize(
    ("texts", "days"),
    [
        (["2020-01-14T23:00:00Z", "2020-01-15 00:00:00.000+00"], [15, 15]),
        (["1/14/2020 11:30:05 PM UTC", "1/14/2020 12:30:00 AM UTC"], [15, 14]),
        (["2020-01-14 23:00:00", "2020-07-14 22:00:00"], [15, 15]),
        (["2020-01-14 23:15:00", "2020-07-14 22:00:00"], [15, 15]),
    ],
)
def test_a_moment_in_utc_has_no_day_until_the_time_zone_is_known(texts, days):
    assert read_dates(texts) == [None, None]
    assert [day.day for day in read_dates(texts, zone="Europe/Prague")] == days


def test_londons_midnights_are_read_in_summer_and_in_winter():
    texts = ["2020-07-14 23:00:00", "2020-01-15 00:00:00"]
    assert read_dates(texts)[0] is None
    assert [day.day for day in read_dates(texts, zone="Europe/London")] == [15, 15]


def test_local_times_and_bare_dates_keep_their_day_in_any_time_zone():
    for texts in (["2020-01-14 23:05:00", "2020-01-14 09:15:00"], ["2020-01-14T00:00:00Z"], ["2020-01-14 23:30-05:00"]):
        for zone in (None, "America/New_York"):
            assert set(read_dates(texts, zone=zone)) == {date(2020, 1, 14)}


def test_two_digit_years_are_never_in_the_future_and_survive_lost_zeros():
    assert read_dates(["451231", "50101", "101"]) == [date(1945, 12, 31), date(2005, 1, 1), date(2000, 1, 1)]


def test_dbts_unit_tests_of_the_feature_rules_pass(published, tmp_path):
    work = shutil.copytree(published / "work/bank@1997-12-31", tmp_path / "work")
    with prepare_project(Home(published)).running(work, "test", "--select", "test_type:unit", "--no-use-colors") as dbt:
        said = dbt.communicate()[0].decode()
    assert dbt.returncode == 0, said
    assert said.count("[PASS") == 4
