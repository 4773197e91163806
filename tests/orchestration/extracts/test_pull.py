"""`berka pull`, against real servers."""

import json

import pandas as pd
import pytest
import sqlalchemy as sa

from orchestration.definitions import build_definitions
from orchestration.errors import HomeError
from orchestration.extracts.pull import pull
from orchestration.home import Home
from tests import databases
from tests.feeds import assert_same_results, period
from tests.support import assert_same_features, berka, contents, dagster_instance, new_home, query

slow = pytest.mark.slow
SERVERS = [pytest.param(databases.postgres, marks=slow), pytest.param(databases.mariadb, marks=slow)]


@pytest.fixture(autouse=True)
def _password(monkeypatch):
    monkeypatch.setenv("BERKA_DB_PASSWORD", databases.PASSWORD)


@pytest.fixture
def server(request):
    with getattr(request, "param", databases.sqlite)() as started:
        yield started


def fill(engine, tables, dates=lambda days: days.dt.date):
    """With the types that a database has."""
    for name, table in tables.items():
        table, types = table.replace("", None), {}
        for column in table.columns.intersection(["date", "issued"]):
            table[column] = dates(pd.to_datetime("19" + table[column].str[:6]))
        for column in table.columns.intersection(["amount", "balance"]):
            table[column], types[column] = table[column].astype(float), sa.Numeric(14, 2)
        for column in table.filter(regex="_id$"):
            table[column] = table[column].astype(int)
        table.to_sql(name, engine, index=False, if_exists="replace", dtype=types)


def pulled(home):
    (folder,) = (home / "extracts").iterdir()
    return pd.read_parquet(folder / "trans.parquet")


@slow
@pytest.mark.parametrize("server", [databases.sqlite, *SERVERS], indirect=True)
def test_the_first_pull_is_whole_and_later_ones_take_what_is_new(server, empty_home, tables, twice_published):
    url, engine = server
    with engine.begin() as db:
        fill(
            db,
            {
                f"core_{name}" if name in ("trans", "card") else name: table
                for name, table in period(tables, last="971231").items()
            },
        )
    query_line = "pull.queries.card = \"select * from core_card where type not like ':a%' -- all\""
    home = new_home(empty_home, f'pull.tables.trans = "core_trans"\n{query_line}')
    said = berka("pull", url, home=home).ok()
    assert "pull-1997-12-31" in said
    assert "Nothing to pull" in berka("pull", url, home=home).ok()
    berka("run", home=home).ok()
    with engine.begin() as db:
        fill(db, {f"core_{name}" if name in ("trans", "card") else name: table for name, table in tables.items()})
    count = len(period(tables, "971225")["trans"])
    assert f"{count:,} transactions from 1997-12-25" in berka("pull", url, "--name", "new", home=home).ok()
    berka("run", home=home).ok()
    assert_same_features(*(query(each, "from customer_behavior_features") for each in (home, twice_published)))
    assert not [name for name, content in contents(home).items() if databases.PASSWORD.encode() in content]
    assert "pull" not in json.loads((home / "current/manifest.json").read_text())["settings"]


@pytest.mark.parametrize(
    "dates",
    [
        lambda days: days.dt.strftime("%y%m%d").astype(int),
        lambda days: days.dt.strftime("%d.%m.%Y"),
        lambda days: days.dt.tz_localize("Europe/Prague").dt.tz_convert("UTC").dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    ],
    ids=["numbers", "text", "moments"],
)
def test_what_is_new_is_found_however_the_dates_are_stored(server, home, tables, dates):
    fill(server[1], period(tables, "971101"), dates)
    berka("pull", server[0], home=new_home(home, 'input.timezone = "Europe/Prague"')).ok()
    assert set(pulled(home).trans_id) == set(period(tables, "971225")["trans"].trans_id)


@pytest.mark.parametrize("server", [databases.sqlite, *SERVERS], indirect=True)
def test_all_tables_are_from_one_moment_and_only_known_columns_are_taken(server, empty_home, tables):
    url, engine = server
    small = period(tables, last="931231")
    fill(engine, small | {"trans": small["trans"].assign(customer_name="private")})

    def write_meanwhile(step):
        with engine.begin() as db:
            db.exec_driver_sql("delete from trans")

    Home(empty_home).create()
    pull(Home(empty_home), url, on_step=write_meanwhile)
    assert len(pulled(empty_home)) == len(small["trans"])
    assert "customer_name" not in pulled(empty_home)


@pytest.mark.parametrize("server", SERVERS, indirect=True)
def test_a_connection_that_is_lost_midway_leaves_no_extract(server, empty_home, tables, monkeypatch):
    url, engine = server
    fill(engine, period(tables, last="941231"))
    # More rows than the sockets hold, so that the server is still sending.
    home = Home(new_home(empty_home, 'pull.queries.trans = "select trans.* from trans cross join account"'))
    home.create()

    def cut(step):
        if step.startswith("trans, 50,000"):
            with engine.connect() as db:
                if engine.dialect.name == "postgresql":
                    others = "backend_type = 'client backend' and pid != pg_backend_pid()"
                    db.exec_driver_sql(f"select pg_terminate_backend(pid) from pg_stat_activity where {others}")
                else:
                    others = "select id from information_schema.processlist where id != connection_id()"
                    for (id_,) in db.exec_driver_sql(others).all():
                        db.exec_driver_sql(f"kill {id_}")

    with pytest.raises(HomeError, match="The connection was lost, so no extract was written"):
        pull(home, url, on_step=cut)
    assert list(home.landing.iterdir()) == []
    monkeypatch.setenv("BERKA_DB_PASSWORD", "wrong-one")
    assert "wrong-one" not in berka("pull", url, home=empty_home).failed()


def test_an_error_about_a_row_does_not_quote_it(server, empty_home, tables):
    fill(server[1], period(tables, last="931231"))
    with server[1].begin() as db:
        db.exec_driver_sql("update client set birth_number = 'hunter' || cast(x'e9' as text)")
    message = berka("pull", server[0], home=empty_home).failed()
    assert "The rows of client could not be read" in message
    assert "hunter" not in message


@slow
def test_what_was_rolled_back_is_not_pulled_a_second_time(server, home, tables):
    fill(server[1], period(tables, last="980131"))
    berka("pull", server[0], home=home).ok()
    (folder,) = (home / "extracts").iterdir()
    berka("run", folder, "--accept-changes", home=home).ok()  # The home's first extract was marked synthetic.
    berka("rollback", home=home).ok()
    assert f"the database has what {folder} has" in berka("pull", server[0], home=home).ok()
    assert list((home / "extracts").iterdir()) == [folder]


def test_mistakes_are_named_and_a_password_in_the_url_is_not_repeated(server, empty_home, tables):
    url, engine = server
    for address in ("postgresql://bank:hunter2@127.0.0.1:1/x", "mysql://127.0.0.1:1/x?passwd=hunter2", "hunter2"):
        assert "hunter2" not in berka("pull", address, home=empty_home).failed(2)
    assert "There is no SQLite file" in berka("pull", f"{url}.none", home=empty_home).failed(2)
    assert "cannot name an extract" in berka("pull", url, "--name", "../x", home=empty_home).failed(2)
    assert '[pull.tables]\naccount = "?"' in berka("pull", url, home=empty_home).failed(2)
    fill(engine, {"account": tables["account"].drop(columns="frequency")})
    assert "The database's account has no column frequency" in berka("pull", url, home=empty_home).failed(2)
    assert list((empty_home / "extracts").iterdir()) == []


@slow
def test_with_a_url_in_the_settings_a_schedule_pulls(server, home, tables, twice_published):
    fill(server[1], tables)
    schedule = build_definitions(new_home(home, f'pull.url = "{server[0]}"')).resolve_schedule_def("scheduled_pull")
    assert schedule.default_status.value == "RUNNING"
    with dagster_instance(home) as instance:
        schedule.job.execute_in_process(instance=instance)
    berka(
        "run", "pull-1998-12-31", "--accept-changes", home=home
    ).ok()  # The home's first extract was marked synthetic.
    assert_same_results(home, twice_published)
