"""`berka ui` with its real daemon, and a real browser."""

import re
import shutil
import socket
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.kills import assert_whole, kill_when
from tests.support import (
    BERKA,
    background,
    berka,
    berka_process,
    current,
    dagster_runs,
    free_port,
    new_home,
    query,
    releases,
    wait_until,
)

pytestmark = pytest.mark.slow
expect.set_options(timeout=90_000)


@contextmanager
def ui(home):
    def answers():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    port = free_port()
    with background(BERKA, "ui", "--port", port, "--home", home):
        wait_until(answers, "the UI")
        yield f"http://127.0.0.1:{port}"


def finished(home, count):
    def outcomes():
        runs = dagster_runs(home)
        return len(runs) >= count and all(run.is_finished for run in runs) and [run.status.value for run in runs]

    return wait_until(outcomes, f"{count} runs to end", pause=2)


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

        model = query(home, "from release_info").model_id[0]
        launch("promote", "Launch Run")
        assert finished(home, 7) == ["SUCCESS"] * 7
        assert query(home, "from release_info").model_id[0] != model
        launch("rollback", "Launch Run")
        assert finished(home, 8) == ["SUCCESS"] * 8
        assert query(home, "from release_info").model_id[0] == model
