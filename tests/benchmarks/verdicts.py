"""Measure how often the count of distinct groups is wrong, on tables whose true count is known.

    python -m tests.benchmarks.verdicts

The families are those of tests/cases.py, and those of $BERKA_REFERENCE/structure_cases.py if that exists. Exits with 1
if together they miss a bar.
"""

import argparse
import os
import runpy
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ml.evidence.groups import find_groups
from tests.cases import CASES, HELD_OUT

MAX_FALSE, MIN_EXACT, MIN_EXACT_IF_SMALL, SMALL_UNDER = 0.005, 0.95, 0.8, 500
SUITES = ("reference", "development", "held-out")


def count_groups(table):
    """The count that `assess` reports, and the seconds it took."""
    started = time.process_time()
    return find_groups(pd.DataFrame(table)).count, time.process_time() - started


def families(suite):
    if suite != "reference":
        return {family: truth for family, truth in CASES.items() if (family in HELD_OUT) == (suite == "held-out")}
    path = Path(os.environ.get("BERKA_REFERENCE", "")) / "structure_cases.py"
    if "BERKA_REFERENCE" not in os.environ or not path.is_file():
        print("reference: skipped, because BERKA_REFERENCE does not name a folder that holds structure_cases.py")
        return {}
    return runpy.run_path(str(path))["CASES"]


def measure(suite, cases, sizes, seeds):
    """Print how many tables of each family and size are counted right."""
    print(f"\n{suite + f' (right, of {seeds})':36}{'groups':>6}" + "".join(f"{rows:>7}" for rows in sizes))
    runs = []
    for family, truth in cases.items():
        line = f"{family.__name__:36}{truth:>6}"
        for rows in sizes:
            results = [count_groups(family(np.random.default_rng(seed), rows)) for seed in range(seeds)]
            runs += [(truth > 1, count == truth, rows, seconds) for count, seconds in results]
            line += f"{sum(count == truth for count, _ in results):>7}"
        print(line, flush=True)
    return runs


def meets_the_bars(runs):
    print()
    for rows, part in runs.groupby("rows"):
        false, exact = ~part.right[~part.has_groups], part.right[part.has_groups]
        seconds = f"CPU seconds: median {part.seconds.median():.2f}, longest {part.seconds.max():.2f}"
        counts = f"False claims: {false.sum()} of {len(false)}. Exact: {exact.sum()} of {len(exact)}"
        print(f"{rows:>5} rows. {counts}. {seconds}")
    exact, is_small = runs.right[runs.has_groups], runs.rows < SMALL_UNDER
    misses = {
        f"at most {MAX_FALSE:.1%} false claims": (~runs.right[~runs.has_groups]).mean() > MAX_FALSE,
        f"{MIN_EXACT:.0%} exact from {SMALL_UNDER} rows": exact[~is_small].mean() < MIN_EXACT,
        f"{MIN_EXACT_IF_SMALL:.0%} exact with fewer": exact[is_small].mean() < MIN_EXACT_IF_SMALL,
    }
    for bar, is_missed in misses.items():
        print(f"{bar}: {'MISSED' if is_missed else 'met'}")
    return not any(misses.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--rows", nargs="+", type=int, default=[200, 500, 1500, 5000])
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        suites = {suite: cases for suite in arguments.suites if (cases := families(suite))}
        runs = [
            run for suite, cases in suites.items() for run in measure(suite, cases, arguments.rows, arguments.seeds)
        ]
    return 0 if runs and meets_the_bars(pd.DataFrame(runs, columns=["has_groups", "right", "rows", "seconds"])) else 1


if __name__ == "__main__":
    sys.exit(main())
