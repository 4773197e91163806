"""`berka ui` with its real daemon, and a real browser."""

import json
import re
import shutil
import time
import urllib.request
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from orchestration.definitions import build_definitions
from tests.feeds import assert_same_results, period
from tests.kills import assert_whole, kill_when
from tests.support import (
    BERKA,
    background,
    berka,
    berka_process,
    current,
    dagster_instance,
    dagster_runs,
    free_port,
    is_listening,
    materialise,
    new_home,
    query,
    releases,
    wait_until,
    write_extract,
)

pytestmark = pytest.mark.slow
expect.set_options(timeout=90_000)

LOCATION = {"repositoryLocationName": "orchestration.definitions", "repositoryName": "__repository__"}
LAUNCH = "mutation($params: ExecutionParams!) { launchRun(executionParams: $params) { __typename } }"
REEXECUTE = "mutation($params: ReexecutionParams!) { launchRunReexecution(reexecutionParams: $params) { __typename } }"
BACKFILL = (
    "mutation($params: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $params) { __typename } }"
)


@contextmanager
def ui(home, **options):
    port = free_port()
    with background(BERKA, "ui", "--port", port, "--home", home, **options):
        wait_until(lambda: is_listening(port), "the UI")
        yield f"http://127.0.0.1:{port}"


def graphql(address, text, **variables):
    body = json.dumps({"query": text, "variables": variables}).encode()
    request = urllib.request.Request(f"{address}/graphql", body, {"Content-Type": "application/json"})
    answer = json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))
    assert "errors" not in answer, answer
    return answer["data"]


def finished(home, count):
    def outcomes():
        runs = instance.get_runs(ascending=True)
        return len(runs) >= count and all(run.is_finished for run in runs) and [run.status.value for run in runs]

    with dagster_instance(home) as instance:
        return wait_until(outcomes, f"{count} runs to end", pause=1)


def test_the_daemon_publishes_a_slow_copy_once_gets_past_a_killed_run_and_respects_a_rollback(
    empty_home, extract, tmp_path
):
    home = new_home(empty_home, "automation = { settle_seconds = 6, sensor_interval_seconds = 1 }")
    berka("generate", tmp_path / "1997", "--accounts", 300, "--seed", 1, "--until", "1997-12-31").ok()
    with ui(home):
        (home / "extracts/1997").mkdir()
        for file in sorted((tmp_path / "1997").iterdir()):
            content = file.read_bytes()
            with (home / "extracts/1997" / file.name).open("wb", buffering=0) as copy:
                for start in range(0, len(content), 200_000):
                    copy.write(content[start : start + 200_000])
                    time.sleep(1)
        assert dagster_runs(home) == []
        assert finished(home, 1) == ["SUCCESS"]

        kill_when((home / "work/bank/dbt/compiled").exists, "run", extract, "--home", home)
        shutil.copytree(extract, home / "extracts/1998")
        assert finished(home, 3) == ["SUCCESS", "FAILURE", "SUCCESS"]
        assert releases(home) == ["0001-1997-12-31", "0002-1998-12-31"]

        berka_process("rollback", home=home).ok()
        # The sensor has had its chance to undo that once it has started an extract that came later.
        shutil.copytree(extract, home / "extracts/broken")
        (home / "extracts/broken/loan.asc").write_text("")
        assert finished(home, 4) == ["SUCCESS", "FAILURE", "SUCCESS", "FAILURE"]
        time.sleep(10)
        assert len(dagster_runs(home)) == 4
    assert current(home) == "0001-1997-12-31"


def test_the_sensor_takes_months_out_of_order_twice_corrected_and_after_a_rollback(home, tables, tmp_path):
    new_home(home, "automation = { settle_seconds = 2, sensor_interval_seconds = 4 }")
    whole = shutil.copytree(home, tmp_path / "whole", symlinks=True)

    def send(name, first, last):
        write_extract(period(tables, first, last), tmp_path / name).rename(home / "extracts" / name)

    with ui(home):
        send("february", "980201", "980228")
        assert finished(home, 2)[-1] == "FAILURE"
        assert "from 1998-01-01 to 1998-01-31 are missing" in berka("status", home=home).ok()
        send("january", "980101", "980131")
        assert finished(home, 4)[2:] == ["SUCCESS", "SUCCESS"]
        assert current(home) == "0003-1998-02-28"

        send("january again", "980101", "980131")
        trans = tables["trans"]
        trans.loc[trans.date.between("980101", "980131") & (trans.k_symbol == "SIPO"), "k_symbol"] = "POJISTNE"
        send("january corrected", "980101", "980131")
        assert finished(home, 5)[4:] == ["SUCCESS"]
        assert current(home) == "0004-1998-02-28"

        send("march", "980301", "980331")
        assert finished(home, 6)[5:] == ["SUCCESS"]
        berka_process("rollback", home=home).ok()
        send("april", "980401", "980430")
        assert finished(home, 7)[6:] == ["FAILURE"]
        assert current(home) == "0004-1998-02-28"
        send("march anew", "980225", "980331")
        assert finished(home, 9)[7:] == ["SUCCESS", "SUCCESS"]
    assert current(home) == "0007-1998-04-30"
    berka("run", write_extract(period(tables, last="980430"), tmp_path / "all"), home=whole).ok()
    assert_same_results(home, whole)


def test_an_engineer_sees_the_lineage_materialises_remodels_promotes_and_rolls_back(later_home, extract, browser):
    home, page = later_home, browser.new_page(viewport={"width": 1600, "height": 1000})

    def launch(job, button, partition=None):
        page.goto(f"{address}/locations/orchestration.definitions/jobs/{job}{'' if partition else '/playground'}")
        page.get_by_role("button", name=button).click()
        if partition:
            page.get_by_text("Select a partition or create one").click()
            page.get_by_text(partition, exact=True).filter(visible=True).last.click()
            page.get_by_text("Launch runs to materialize").click()
            page.get_by_role("button", name="Launch 1 run").click()

    with ui(home) as address:
        page.goto(f"{address}/asset-groups")
        for group in ("extract", "bronze", "silver", "gold", "modelling", "evidence", "segments", "publishing"):
            expect(page.get_by_text(group, exact=True).first).to_be_visible()

        # From the command line at the same time, with a path that only the home remembers for the UI.
        launch("publish_extract", "Materialize all", "bank")
        berka_process("run", extract, "--as-of", "1996-12-31", home=home).ok()
        assert finished(home, 4) == ["SUCCESS"] * 4
        assert len(releases(home)) == 3
        assert_whole(home)

        new_home(home, "names.pension.name = 'Renamed'")
        launch("remodel", "Materialize all", "bank")
        assert finished(home, 5) == ["SUCCESS"] * 5
        assert "Renamed" in set(query(home, "from segment_profiles").segment_name)
        page.goto(f"{address}/assets/gold/customer_segments?view=checks")
        expect(page.get_by_text("saved_model_reproduces_them").first).to_be_visible()
        expect(page.get_by_text(re.compile("Succeeded|Passed")).first).to_be_visible()

        release, model = current(home), query(home, "from release_info").model_id[0]
        launch("promote", "Materialize all", "bank")
        assert finished(home, 6) == ["SUCCESS"] * 6
        undone = query(home, "from release_info").model_id[0]
        assert undone != model
        launch("rollback", "Launch Run")
        assert finished(home, 7) == ["SUCCESS"] * 7
        assert current(home) == release
        for asset, text in (
            ("release", release),
            ("segmentation_model", model),
            ("gold/segmentation_verdict", model),
            ("gold/segment_profiles", model),
        ):
            page.goto(f"{address}/assets/{asset}")
            expect(page.get_by_text(text).first).to_be_visible()
            assert undone not in page.inner_text("body")


def test_terminate_stops_a_run_of_the_command_line_and_a_promotion(later_home, extract, browser):
    settings, page = later_home / "berka.toml", browser.new_page(viewport={"width": 1600, "height": 1000})
    settings.write_text(settings.read_text().replace("null_draws = 3", "null_draws = 100_000"))

    def terminate(count):
        started = wait_until(
            lambda: [r for r in dagster_runs(later_home)[count - 1 :] if r.status.value == "STARTED"], "a run"
        )
        page.goto(f"{address}/runs/{started[0].run_id}")
        page.get_by_role("button", name="Terminate").click()
        page.get_by_role("dialog").get_by_role("button", name="Terminate").click()
        assert finished(later_home, count)[-1] == "CANCELED"

    with ui(later_home) as address:
        with background(BERKA, "run", extract, "--home", later_home) as run:
            terminate(3)
            assert run.wait(60) == 130
        graphql(address, LAUNCH, params={"selector": LOCATION | {"jobName": "promote"}})
        terminate(4)
    assert len(releases(later_home)) == 2


@pytest.mark.parametrize(
    ("damaged", "strategy"), [("trans", "FROM_FAILURE"), ("order", "FROM_FAILURE"), ("trans", "FROM_ASSET_FAILURE")]
)
def test_re_executing_from_a_failure_publishes_the_repaired_files(home, tables, damaged, strategy):
    """The transactions fail a dbt check, and the orders the comparison in a later step."""
    bad = tables["trans"].assign(amount="-1") if damaged == "trans" else tables["order"].head(1)
    write_extract(tables | {damaged: bad}, new_home(home, "automation.settle_seconds = 0") / "extracts/dec")
    with ui(home) as address:
        assert finished(home, 2) == ["SUCCESS", "FAILURE"]
        new_home(home, "automation.settle_seconds = 1000")  # Or the sensor would see the repair first.
        write_extract(tables, home / "extracts/dec")
        graphql(address, REEXECUTE, params={"parentRunId": dagster_runs(home)[-1].run_id, "strategy": strategy})
        assert finished(home, 3) == ["SUCCESS", "FAILURE", "SUCCESS"]
    assert current(home) == "0002-1998-12-31"


def test_execute_runs_one_check_on_the_extract_that_the_page_shows(later_home, browser):
    page = browser.new_page(viewport={"width": 1600, "height": 1000})
    assert materialise(later_home, "bank") == ""
    with ui(later_home) as address:
        for count, asset in enumerate(("silver/loans", "gold/segment_profiles"), start=4):
            check = "loans_are_readable" if asset == "silver/loans" else "sizes_add_up"
            page.goto(f"{address}/assets/{asset}?view=checks&checkDetail={check}")
            page.get_by_role("button", name=re.compile("Execute$")).click()
            assert finished(later_home, count) == ["SUCCESS"] * count
    assert len(releases(later_home)) == 2


def test_a_backfill_goes_oldest_first_and_leaves_the_terminal_quiet(empty_home, extract, tmp_path):
    new_home(empty_home, "automation.sensor = false")
    shutil.copytree(extract, empty_home / "extracts/bank")
    keys = ["bank", "bank@1997-12-31", "bank@1996-12-31"]
    with (tmp_path / "terminal").open("w") as terminal, ui(empty_home, stdout=terminal, stderr=terminal) as address:
        with dagster_instance(empty_home) as instance:
            wait_until(lambda: instance.get_dynamic_partitions("extracts"), "the extract to be listed")
            instance.add_dynamic_partitions("extracts", keys[1:])
        assets = [{"path": key.path} for key in build_definitions(empty_home).resolve_all_asset_keys()]
        graphql(address, BACKFILL, params={"partitionNames": keys, "assetSelection": assets})
        assert finished(empty_home, 3) == ["SUCCESS"] * 3
    assert releases(empty_home) == ["0001-1996-12-31", "0002-1997-12-31", "0003-1998-12-31"]
    assert len((tmp_path / "terminal").read_text().splitlines()) < 30
