"""A real scheduler and two worker processes on loopback."""

import shutil
import sys
from contextlib import ExitStack

import pandas as pd
import pytest
from distributed import Client

from tests.support import BERKA, background, berka, berka_process, free_port, wait_until


def test_an_unreachable_scheduler_is_a_sentence_before_anything_is_built(empty_home, extract):
    message = berka("run", extract, "--scheduler", f"tcp://127.0.0.1:{free_port()}", home=empty_home).failed(2)
    assert "No Dask scheduler answers" in message
    assert not list((empty_home / "work").iterdir())


@pytest.mark.slow
def test_a_cluster_gives_the_local_results_even_if_a_worker_is_killed(later_home, tmp_path):
    settings = later_home / "berka.toml"
    settings.write_text(settings.read_text().replace("null_draws = 3", "null_draws = 200"))
    local = shutil.copytree(later_home, tmp_path / "local", symlinks=True)
    berka_process("promote", home=local).ok()

    dask, address = [sys.executable, "-m", "dask"], f"tcp://127.0.0.1:{free_port()}"
    with ExitStack() as stack:
        stack.enter_context(
            background(*dask, "scheduler", "--host", address, "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        )
        options = ["--nthreads", 1, "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        doomed, _ = (
            stack.enter_context(background(*dask, "worker", address, *options, cwd=tmp_path)) for _ in range(2)
        )
        client = stack.enter_context(Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(2)
        run = stack.enter_context(background(BERKA, "promote", "--scheduler", address, "--home", later_home))
        wait_until(
            lambda: min(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 40,
            "both workers to fit",
        )
        doomed.kill()
        assert run.poll() is None
        assert run.wait() == 0

    for file in (local / "current").glob("*.parquet"):
        here, there = (
            pd.read_parquet(home / "current" / file.name).drop(columns="published_at", errors="ignore")
            for home in (local, later_home)
        )
        pd.testing.assert_frame_equal(here, there, check_exact=True)
