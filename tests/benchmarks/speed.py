"""`make bench`: the product against the plain scikit-learn recipe, in turn and on the same features.

    python -m tests.benchmarks.speed [small] [medium] [large]

The recipe is yardstick.py in $BERKA_REFERENCE. Without it there are times, but no ratios.
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from orchestration.definitions import build_definitions
from orchestration.defs.automation import requests
from orchestration.defs.instance import open_instance
from orchestration.defs.resources import HomeResource
from orchestration.home import Home
from tests.benchmarks.measure import measure, median_of
from tests.support import BERKA, background, free_port, is_listening, last_run_log, wait_until

ACCOUNTS = {"small": 4_500, "medium": 45_000, "large": 450_000}
SEED = 2027
OTHER_STEPS = ("read_the_files", "build_berka_dbt", "render_the_report", "publish_the_release")
YARDSTICK = Path(os.environ.get("BERKA_REFERENCE", "not set"), "yardstick.py")


def say(work, seconds, gigabytes=None, against=None, most=None):
    """`against` is a name and its seconds, and `most` the target for the ratio to it."""
    line = f"  {work:<38}{seconds:8.2f} s" + (f"{gigabytes:6.1f} GB" if gigabytes else " " * 9)
    if against and against[1]:
        ratio = seconds / against[1]
        line += f"   {ratio:.3f} x {against[0]}" + (
            f" (target {most:g}: {'met' if ratio <= most else 'MISSED'})" if most else ""
        )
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


def yardstick(home, *options):
    """Its own total, which leaves out its imports. It cannot take the accounts that we leave unsegmented."""
    if not YARDSTICK.exists():
        return None
    features, segments = (
        pd.read_parquet(home / f"current/{n}.parquet") for n in ("customer_behavior_features", "customer_segments")
    )
    features[segments.segment_id.notna()].to_parquet(home / "segmented.parquet")
    return json.loads(measure(sys.executable, YARDSTICK, home / "segmented.parquet", *options).out)["seconds"]["total"]


def whole_run(folder, size, earlier):
    extract, home = folder / size, folder / f"{size}-home"
    generated = measure(BERKA, "generate", extract, "--accounts", ACCOUNTS[size], "--seed", SEED)
    print(f"\n{ACCOUNTS[size]:,} accounts. {generated.out.partition(' to ')[0]}.")
    say("berka generate", *generated[:2])
    runs, recipes = [], []
    for _ in range(3 if size == "small" else 1):
        shutil.rmtree(home, ignore_errors=True)
        runs.append((measure(BERKA, "run", extract, "--home", home), stages(home)))
        if size != "large":
            recipes.append(yardstick(home, *(["--skip-pairwise"] if size == "medium" else [])))
    run, steps = sorted(runs, key=lambda pair: pair[0])[len(runs) // 2]
    recipe = statistics.median(recipes) if recipes and recipes[0] else None
    if recipe:
        say("yardstick" + " --skip-pairwise" * (size == "medium"), recipe)
    against = ("the medium run", earlier.get("medium")) if size == "large" else ("yardstick", recipe)
    say("berka run", *run[:2], against, {"small": 0.75, "medium": 0.1, "large": 10}[size])
    for name, seconds in {**steps, "start-up and the rest": run.seconds - steps.total()}.items():
        say(f"  {name}", seconds)
    say(
        "all modelling and evidence",
        steps["modelling and evidence"],
        None,
        ("yardstick", recipe),
        0.25 if size == "small" else None,
    )
    sizes = {
        name: sum(f.stat().st_size for f in place.rglob("*") if f.is_file()) / 1e6
        for name, place in (("extract", extract), ("work", home / "work"), ("release", home / "releases"))
    }
    print("  on disk:", ", ".join(f"{name} {megabytes:,.0f} MB" for name, megabytes in sizes.items()))
    earlier |= {size: run.seconds, f"{size} yardstick": recipe}
    return extract, home


def other_commands(folder, extract, home, size):
    imports = median_of(3, lambda: measure(sys.executable, "-c", "import dagster, sklearn.cluster")).seconds
    for command in (
        ["--help"],
        ["status"],
        ["sql", "select segment_name, count(*) from customer_segments group by all"],
        ["explain", 7],
    ):
        taken = median_of(5, lambda command=command: measure(BERKA, "--home", home, *command))
        say(f"berka {command[0]}", taken.seconds, None, ("importing dagster and sklearn", imports), 0.25)
    say("berka run, unchanged", measure(BERKA, "run", extract, "--home", home).seconds)
    (home / "berka.toml").write_text(
        "model.seed = 1"
    )  # Or the candidate would be the active model, and not be published.
    say("berka promote", *measure(BERKA, "promote", "--home", home)[:2])
    say("berka rollback", measure(BERKA, "rollback", "--home", home).seconds)
    say("berka prune", measure(BERKA, "prune", "--home", home).seconds)
    if size != "large":
        say("berka features", *measure(BERKA, "features", extract, "-o", folder / "features.csv", "--home", home)[:2])


def a_million_rows(folder, home, recipe):
    print("\nOne million rows, as CSV.")
    rng = np.random.default_rng(SEED)
    table = rng.normal(0, 2, (4, 10))[rng.integers(0, 4, 1_000_000)] + rng.normal(size=(1_000_000, 10))
    pd.DataFrame(table).add_prefix("x").to_csv(folder / "table.csv", index=False)
    say(
        "berka assess, 10 columns",
        *measure(BERKA, "assess", folder / "table.csv")[:2],
        ("yardstick on 4,500", recipe),
        1,
    )
    features = pd.read_parquet(home / "current/customer_behavior_features.parquet").sample(
        1_000_000, replace=True, random_state=SEED
    )
    features.assign(account_id=range(1_000_000)).to_csv(folder / "accounts.csv", index=False)
    scored = measure(BERKA, "score", folder / "accounts.csv", "-o", folder / "scored.csv", "--home", home)
    say("berka score, 39 columns", *scored[:2], ("yardstick on 4,500", recipe), 1)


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
        for label in ("a tick that meets 100 new extracts", "the next tick on the same 100"):
            start = time.perf_counter()
            assert len(list(requests(HomeResource(path=str(home.path)), instance))) == 100
            say(label, time.perf_counter() - start)


def main(sizes):
    times = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        build_definitions(folder)  # dbt parses the project once per version, and not once per run.
        for size in sizes:
            extract, home = whole_run(folder, size, times)
            other_commands(folder, extract, home, size)
            if size == "small":
                a_million_rows(folder, home, times["small yardstick"])
                automation(folder, extract)


if __name__ == "__main__":
    main(sys.argv[1:] or list(ACCOUNTS))
