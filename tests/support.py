"""What tests share: running `berka`, querying a home, and editing extracts."""

import io
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import NamedTuple

import duckdb
import pandas as pd
import psutil
import pytest

from orchestration.cli.app import main

BERKA = Path(sys.executable).with_name("berka")
UV = Path(sys.executable).with_name("uv")
CHECKOUT = Path(__file__).parents[1]
TABLES = ["account", "card", "client", "disp", "district", "loan", "order", "trans"]

# Fewer starts and draws, for tests that are about the pipeline and not about the method.
QUICK = """
resources.workers = 1
outliers.trees = 20
evidence = { null_draws = 3, subsamples = 5, starts = 2 }
model.max_k = 6
model.kmeans_starts = 5
model.gmm_starts = 1
model.stability_seeds = [7]
"""
SCORABLE = "from customer_behavior_features order by account_id"

only_root_can_write = pytest.mark.skipif(os.geteuid() != 0, reason="a release's files are read-only for all but root")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    def ok(self):
        assert self.code == 0, self.err
        return self.out

    def failed(self, code=1):
        assert self.code == code, self.out + self.err
        assert "Traceback" not in self.err
        return self.err


def berka(*arguments, home=None):
    """In this process, which saves the imports and lets a test break a step."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
        main(_arguments(arguments, home))
    return Outcome(stop.value.code, out.getvalue(), err.getvalue())


def berka_process(*arguments, home=None, **options):
    done = subprocess.run([BERKA, *_arguments(arguments, home)], capture_output=True, text=True, timeout=600, **options)
    return Outcome(done.returncode, done.stdout, done.stderr)


@contextmanager
def background(*command, **options):
    """A process that ends with the block, together with all its descendants."""
    process = subprocess.Popen([str(part) for part in command], start_new_session=True, **options)
    try:
        yield process
    finally:
        family = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        for member in [process, *family]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


def wait_until(condition, what, seconds=240, pause=0.2):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def add_own_feature(home):
    """The manual's example, as the manual has it."""
    page = (CHECKOUT / "docs/extending.md").read_text("utf-8")
    (home / "dbt/models/gold").mkdir(parents=True)
    for ending, language in (("sql", "sql"), ("yml", "yaml")):
        (text,) = [block for block in re.findall(rf"```{language}\n(.*?)```", page, re.S) if "weekend_share" in block]
        (home / f"dbt/models/gold/weekend_use.{ending}").write_text(text)
    return home


def new_home(path, settings=""):
    path.mkdir(exist_ok=True)
    (path / "berka.toml").write_text(QUICK + settings, "utf-8")
    return path


def query(home, text):
    """As an analyst does it."""
    with duckdb.connect(str(home / "warehouse.duckdb"), read_only=True) as db:
        return db.execute("use gold").sql(text).df()


def rule_matches(home, table, id_):
    """Requires that every segmented account meets exactly one rule, and returns the share that meets its own."""
    rules = query(home, f"select {id_}, rule_sql from {table}").itertuples(index=False)
    met = " union all ".join(
        f"select account_id, {n} as rule from customer_behavior_features where {sql}" for n, sql in rules
    )
    found = query(home, f"from customer_segments left join ({met}) using (account_id) where segment_id is not null")
    assert found.account_id.is_unique
    assert found.rule.notna().all()
    return (found.rule == found[id_]).mean()


def current(home):
    return (home / "current").resolve().name if (home / "current").exists() else None


def releases(home):
    return sorted(path.name for path in (home / "releases").glob("[0-9]*"))


def contents(folder):
    """Every file below a folder, with its bytes."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def install(folder, *requirements, python=sys.executable):
    """A new environment, with the checkout's settings for uv. Returns the folder of its programs."""
    for command in (
        ["venv", "--no-project", "--python", python, folder],
        ["pip", "install", "--python", folder, *requirements],
    ):
        subprocess.run([UV, "--quiet", *command], cwd=CHECKOUT, check=True)
    return folder / "bin"


def dagster_instance(home):
    from orchestration.defs.instance import open_instance
    from orchestration.home import Home

    return open_instance(Home(home))


def dagster_runs(home):
    """Oldest first."""
    with dagster_instance(home) as instance:
        return instance.get_runs(ascending=True)


def materialise(home, key, *assets, job="publish_extract", **options):
    """As the UI does with a selection of assets. Returns the failures' messages."""
    from orchestration.definitions import build_definitions
    from orchestration.defs.failures import failures_of_run, in_words

    definitions = build_definitions(home)
    with dagster_instance(home) as instance:
        selection = [k for k in definitions.resolve_all_asset_keys() if k.path[-1] in assets] or None
        result = definitions.resolve_job_def(job).execute_in_process(
            {"resources": {"build": {"config": options}}},
            instance=instance,
            partition_key=key,
            asset_selection=selection,
            raise_on_error=False,
        )
        return in_words(failures_of_run(instance, result.run_id))


def last_run_log(home):
    with dagster_instance(home) as instance:
        return instance.all_logs(instance.get_runs(limit=1)[0].run_id)


def failed_checks(home, severity="ERROR"):
    """Of the last run, as `asset.check`."""
    events = [entry.dagster_event for entry in last_run_log(home) if entry.dagster_event]
    checks = [event.event_specific_data for event in events if event.event_type_value == "ASSET_CHECK_EVALUATION"]
    return {f"{c.asset_key.path[-1]}.{c.check_name}" for c in checks if not c.passed and c.severity.value == severity}


def read_extract(folder):
    return {name: pd.read_csv(folder / f"{name}.asc", sep=";", dtype=str, keep_default_na=False) for name in TABLES}


def write_extract(tables, folder, synthetic=True):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.asc", sep=";", index=False)
    if synthetic:
        (folder / "SYNTHETIC.txt").touch()
    return folder


def times_100(tables):
    for table, column in [("trans", "amount"), ("trans", "balance"), ("order", "amount"), ("loan", "amount")]:
        tables[table][column] = (100 * tables[table][column].astype(float)).map("{:.2f}".format)
    return tables


def assert_same_features(actual, expected):
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, rtol=1e-9, atol=0)


def reference_folder():
    if not os.environ.get("BERKA_REFERENCE"):
        pytest.skip("BERKA_REFERENCE does not name a folder with the real sample")
    return Path(os.environ["BERKA_REFERENCE"]).resolve()


def _arguments(arguments, home):
    return [*map(str, arguments), *(["--home", str(home)] if home else [])]
