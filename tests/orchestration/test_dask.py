"""A run that shares its work with a cluster gives what a run on one machine does."""

import shutil

import duckdb
import pandas as pd
import pytest

from orchestration.defs import resources
from tests.cluster import tasks_done, two_workers
from tests.feeds import features_of, period, with_reversed_credit
from tests.support import BERKA, background, berka, berka_process, free_port, new_home, wait_until, write_extract


@pytest.fixture
def cluster(tmp_path):
    with two_workers(tmp_path) as running:
        yield running


def in_parts(tables, folder, count):
    """The rows are dealt out in turn, so that every account and month is spread over the parts."""
    write_extract({name: table for name, table in tables.items() if name != "trans"}, folder)
    for number in range(count):
        tables["trans"][number::count].to_csv(folder / f"trans_{number:02}.csv", index=False)
    return folder


def assert_same_release(home, other):
    for file in (home / "current").glob("*.parquet"):
        here, there = (
            pd.read_parquet(each / "current" / file.name).drop(columns="published_at", errors="ignore")
            for each in (home, other)
        )
        pd.testing.assert_frame_equal(here, there, check_exact=True, obj=file.name)


def kill_a_worker_during(cluster, tasks, *arguments):
    with background(BERKA, *arguments, "--scheduler", cluster.address) as run:
        wait_until(lambda: min(tasks_done(cluster)) > tasks, "both workers to be at work")
        cluster.workers[0].kill()
        assert run.poll() is None
        assert run.wait() == 0


def test_an_unreachable_scheduler_is_a_sentence_before_anything_is_built(empty_home, extract):
    message = berka("run", extract, "--scheduler", f"tcp://127.0.0.1:{free_port()}", home=empty_home).failed(2)
    assert "No Dask scheduler answers" in message
    assert not list((empty_home / "work").iterdir())


@pytest.mark.slow
def test_the_fits_give_the_local_results_even_if_a_worker_is_killed(later_home, cluster, tmp_path):
    settings = later_home / "berka.toml"
    settings.write_text(settings.read_text().replace("null_draws = 3", "null_draws = 200"))
    local = shutil.copytree(later_home, tmp_path / "local", symlinks=True)
    berka("promote", home=local).ok()
    kill_a_worker_during(cluster, 40, "promote", "--home", later_home)
    assert_same_release(local, later_home)


@pytest.mark.slow
def test_a_first_load_in_24_parts_gives_the_local_tables_even_if_a_worker_is_killed(tables, cluster, tmp_path):
    tables["trans"] = with_reversed_credit(tables["trans"], "1", 5, 12, operation="reversal")
    folder, local, shared = in_parts(tables, tmp_path / "bank", 24), new_home(tmp_path / "a"), new_home(tmp_path / "b")
    berka("run", folder, home=local).ok()
    kill_a_worker_during(cluster, 30, "run", folder, "--home", shared)  # By then they are typing the rows.
    assert_same_release(local, shared)
    assert {"entries", "entry_totals", "summed_months"} < {path.name for path in shared.glob("work/bank/slices/*")}
    assert not list(local.glob("work/bank/slices/*"))


@pytest.mark.slow
def test_a_damaged_part_is_named_as_on_one_machine_and_nothing_is_published(tables, cluster, empty_home, tmp_path):
    folder = in_parts(tables, tmp_path / "bank", 24)
    part = folder / "trans_17.csv"
    whole, with_a_word = part.read_text(), pd.read_csv(part, dtype=str)
    with_a_word.loc[8, "amount"] = "12x"
    damages = {
        "trans_17.csv has ragged rows": whole[: whole.rindex(",PRIJEM")],
        "trans_17.csv, row 10, column amount: '12x' is not a number": with_a_word.to_csv(index=False),
    }
    for message, text in damages.items():
        part.write_text(text)
        assert message in berka("run", folder, "--scheduler", cluster.address, home=empty_home).failed()
    assert sum(tasks_done(cluster)) > 48
    assert not (empty_home / "current").exists()


@pytest.mark.slow
def test_a_period_with_text_ids_and_no_balances_is_joined_to_the_history_on_the_workers(tables, cluster, tmp_path):
    for table in (table for table in tables.values() if "account_id" in table):
        table["account_id"] = "A-" + table.account_id
    tables["trans"] = tables["trans"].drop(columns="balance")
    home = new_home(tmp_path / "home")
    berka("run", write_extract(period(tables, last="971231"), tmp_path / "first"), home=home).ok()
    expected = features_of(home, period(tables, "980101"))
    (home / "berka.toml").write_text(f"resources.scheduler = '{cluster.address}'")
    folder = in_parts(period(tables, "980101"), tmp_path / "year", 3)
    berka("features", folder, "-o", tmp_path / "shared.parquet", home=home).ok()
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "shared.parquet"), expected, check_exact=True)
    assert sum(tasks_done(cluster)) > 30

    # Built again in part, in two slices where its inputs were filed in three.
    with duckdb.connect(home / "work/year/work.duckdb") as db:
        before = db.sql("from gold.account_months order by all").df()
        db.execute("update raw.options set memory_bytes = 1e9; update raw.parts set row_count = 3e6")
    berka_process("dbt", "--extract", "year", "run", "--select", "summed_months", "account_months", home=home).ok()
    assert len(list(home.glob("work/year/slices/account_months/*-of-2"))) == 2
    with duckdb.connect(home / "work/year/work.duckdb") as db:
        assert db.sql("from gold.account_months order by all").df().equals(before)


@pytest.mark.slow
def test_workers_that_cannot_read_the_folders_get_only_the_fits(tables, cluster, empty_home, tmp_path, monkeypatch):
    really_shared = resources.is_shared
    monkeypatch.setattr(resources, "is_shared", lambda *given: really_shared(*given[:2], tmp_path / "not-mounted"))
    said = berka("run", in_parts(tables, tmp_path / "bank", 2), "--scheduler", cluster.address, home=empty_home)
    assert said.code == 0
    assert said.err.count("the workers get only the fits") == 1
    assert not list(empty_home.glob("work/bank/slices/*"))


@pytest.mark.slow
def test_without_a_cluster_an_extract_too_large_for_the_memory_limit_is_sliced_here(empty_home, tmp_path):
    berka("generate", tmp_path / "bank", "--accounts", 6000).ok()
    homes = empty_home, new_home(tmp_path / "tight", "resources.memory_limit = '250MB'")
    for home in homes:
        berka("features", tmp_path / "bank", "-o", home / "features.parquet", home=home).ok()
    pd.testing.assert_frame_equal(*(pd.read_parquet(home / "features.parquet") for home in homes), check_exact=True)
    assert [len(list(home.glob("work/bank/slices/entries/slice=*"))) for home in homes] == [0, 2]
