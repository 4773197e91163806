"""`make bench`: the product against its baselines, in turn and on the same data. Exits with 1 if a bar is missed.

python -m tests.benchmarks.speed [small] [medium] [large]
"""

import os
import shutil
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from orchestration.definitions import build_definitions
from orchestration.defs.automation import READING_SECONDS, requests
from orchestration.defs.instance import open_instance
from orchestration.defs.resources import HomeResource
from orchestration.home import Home
from tests.benchmarks.measure import measure, megabytes
from tests.support import BERKA, TABLES, background, free_port, is_listening, last_run_log, query, wait_until

ACCOUNTS = {"small": 4_500, "medium": 45_000, "large": 450_000}
SEED = 2027
OTHER_STEPS = ("read_the_files", "build_berka_dbt", "render_the_report", "publish_the_release")
# For a first load and for one more month: the most time as a share of the baseline's, and the most memory in GB.
BARS = {"small": [(0.4, None), (None, None)], "medium": [(None, None)] * 2, "large": [(2, 3), (0.75, 3)]}
missed = []


def say(work, seconds, gigabytes=None, *, baseline=None, most=None, most_gigabytes=None):
    """`most` is in seconds, or with a baseline's seconds a share of those."""
    line = f"  {work:<38}{seconds:8.2f} s" + (f"{gigabytes:6.1f} GB" if gigabytes else " " * 9)
    line += f"   {seconds / baseline:.2f} x the baseline" if baseline else ""
    for found, bar, unit in (
        (seconds / (baseline or 1), most, "x" if baseline else "s"),
        (gigabytes, most_gigabytes, "GB"),
    ):
        if bar:
            line += f"   bar {bar:g} {unit}: {'met' if found <= bar else 'MISSED'}"
            missed.extend([work] * (found > bar))
    print(line, flush=True)


def stages(home):
    """Seconds per stage in the home's last run, Dagster's bookkeeping for each step included."""
    seconds = Counter()
    for event in (entry.dagster_event for entry in last_run_log(home) if entry.dagster_event):
        if event.is_step_success:
            seconds[event.step_key if event.step_key in OTHER_STEPS else "modelling and evidence"] += (
                event.event_specific_data.duration_ms / 1000
            )
    return seconds


def baseline(size, extract, home):
    """The recipe for a small bank, where the fits matter most, and else the floor."""
    kind, path = "floor", extract
    if size == "small":
        kind, path = "recipe", home / "segmented.parquet"
        query(home, "from customer_behavior_features natural semi join behavioral_outliers").to_parquet(path)
    seconds = float(measure(sys.executable, "-m", "tests.benchmarks.baselines", kind, path).out)
    say(f"the baseline: {kind}", seconds)
    return seconds


def first_load_and_a_month(folder, size):
    extracts, home, against = folder / size, folder / f"{size}-home", None
    generated = measure(BERKA, "generate", extracts, "--accounts", ACCOUNTS[size], "--seed", SEED, "--months", 1)
    print(f"\n{ACCOUNTS[size]:,} accounts. {generated.out.partition(' to ')[0]}.")
    say("berka generate", *generated[:2])
    whole, month = sorted(extracts.iterdir())
    for work, extract, bars in zip(("first load", "one more month"), (whole, month), BARS[size], strict=True):
        run, steps = measure(BERKA, "run", extract, "--home", home), stages(home)
        against = against or baseline(size, whole, home)
        say(f"berka run, {work}", *run[:2], baseline=against, most=bars[0], most_gigabytes=bars[1])
        for name, seconds in {**steps, "start-up and the rest": run.seconds - steps.total()}.items():
            say(f"  {name}", seconds)
        places = {"extract": extract, "work": home / "work" / extract.name, "history": home / "history"}
        sizes = {name: megabytes(place) for name, place in (places | {"release": home / "current"}).items()}
        print("    on disk:", ", ".join(f"{name} {amount:,.0f} MB" for name, amount in sizes.items()))
    return whole, month, home


def other_commands(extract, home):
    reading = [["status"], ["sql", "select count(*) from customer_segments"], ["explain", 7], ["export-sql"]]
    for command in (["--help"], *reading, ["run", extract], ["dbt", "ls"]):
        say(f"berka {command[0]}{', unchanged' * (command[0] == 'run')}", *measure(BERKA, "--home", home, *command)[:2])
    for method in ("kmeans", "groups"):
        (home / "berka.toml").write_text(f"model.method = '{method}'")
        say(f"berka promote, to {method}", *measure(BERKA, "promote", "--home", home)[:2])
    (home / "berka.toml").write_text("model.window_months = 12")
    say("berka run --refit, with a window", *measure(BERKA, "run", extract, "--refit", "--home", home)[:2])
    for command in (["rollback"], ["prune", "--keep", "2"]):
        say(f"berka {' '.join(command)}", *measure(BERKA, *command, "--home", home)[:2])


def pull(folder, extract):
    """From SQLite, which needs no server."""
    file = folder / f"{extract.parent.name}.sqlite"
    with closing(sqlite3.connect(file)) as db:
        for name in TABLES:
            for rows in pd.read_csv(extract / f"{name}.asc", sep=";", dtype=str, chunksize=10**6):
                rows.to_sql(name, db, index=False, if_exists="append")
    say("berka pull", *measure(BERKA, "pull", f"sqlite:///{file}", "--home", file.with_suffix(".home"))[:2])


def tables(folder, home):
    print("\nTables, as CSV.")
    rng = np.random.default_rng(SEED)
    values = rng.normal(0, 2, (4, 10))[rng.integers(0, 4, 1_000_000)] + rng.normal(size=(1_000_000, 10))
    for rows in (1_000, 1_000_000):
        duckdb.from_df(pd.DataFrame(values[:rows]).add_prefix("x")).write_csv(str(folder / "table.csv"))
        say(f"berka assess, {rows:,} x 10", *measure(BERKA, "assess", folder / "table.csv")[:2])
    features = query(home, "from customer_behavior_features").sample(1_000_000, replace=True, random_state=SEED)
    duckdb.from_df(features.assign(account_id=range(1_000_000))).write_csv(str(folder / "accounts.csv"))
    scored = measure(BERKA, "score", folder / "accounts.csv", "-o", folder / "scored.csv", "--home", home)
    say("berka score, 1,000,000 accounts", *scored[:2], most_gigabytes=1)


def automation(folder, extract):
    print("\nThe UI and the sensor.")
    home, port = Home(folder / "landing-home"), free_port()
    start = time.perf_counter()
    with background(BERKA, "ui", "--port", port, "--home", home.path):
        wait_until(lambda: is_listening(port), "the UI")
        say("berka ui, until it answers", time.perf_counter() - start)
    home.settings_file.write_text("automation.settle_seconds = 0")
    for number in range(100):
        shutil.copytree(extract, home.landing / f"extract-{number}", copy_function=os.link)
    with open_instance(home) as instance:
        ticks, started = [], []
        while len(started) < 100:
            start = time.perf_counter()
            started = list(requests(HomeResource(path=str(home.path)), instance, READING_SECONDS))
            ticks.append(time.perf_counter() - start)
    say("the longest tick on 100 new extracts", max(ticks), most=10)
    say(f"all {len(ticks)} ticks until the runs start", sum(ticks))


def main(sizes):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        build_definitions(folder)  # dbt parses the project once per version, and not once per run.
        for size in sizes:
            whole, month, home = first_load_and_a_month(folder, size)
            if size == "small":
                tables(folder, home)
                automation(folder, whole)
            other_commands(month, home)
            pull(folder, whole if size == "small" else month)
    return f"Missed: {'; '.join(missed)}." if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(ACCOUNTS)))
