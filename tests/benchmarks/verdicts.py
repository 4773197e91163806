"""Measure how often the count of distinct groups is wrong, on tables whose true count is known.

    BERKA_REFERENCE=/folder/with/structure_cases.py python -m tests.benchmarks.verdicts

Exits with 1 if the reference families miss the bar. This project's own families are built to be hard, and are
reported without a bar.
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

MAX_FALSE, MIN_EXACT = 0.005, 0.95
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
    """Print how many tables of each family and size are counted right; say whether the suite meets the bar."""
    print(f"\n{suite + f' (right, of {seeds})':36}{'groups':>6}" + "".join(f"{rows:>7}" for rows in sizes))
    runs = []
    for family, truth in cases.items():
        line = f"{family.__name__:36}{truth:>6}"
        for rows in sizes:
            results = [count_groups(family(np.random.default_rng(seed), rows)) for seed in range(seeds)]
            runs += [(truth > 1, count == truth, rows, seconds) for count, seconds in results]
            line += f"{sum(count == truth for count, _ in results):>7}"
        print(line, flush=True)

    runs = pd.DataFrame(runs, columns=["has_groups", "right", "rows", "seconds"])
    false, exact = ~runs.right[~runs.has_groups], runs.right[runs.has_groups]
    print(f"False discoveries: {false.sum()} of {len(false)}, {false.mean():.1%} (bar: at most {MAX_FALSE:.1%})")
    print(f"Exact counts: {exact.sum()} of {len(exact)}, {exact.mean():.1%} (bar: at least {MIN_EXACT:.0%})")
    for rows, seconds in runs.groupby("rows").seconds:
        print(f"CPU seconds at {rows} rows: median {seconds.median():.2f}, longest {seconds.max():.2f}")
    return false.mean() <= MAX_FALSE and exact.mean() >= MIN_EXACT


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--rows", nargs="+", type=int, default=[500, 1500, 5000])
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        met = {
            suite: measure(suite, cases, arguments.rows, arguments.seeds)
            for suite in arguments.suites
            if (cases := families(suite))
        }
    return 0 if met.get("reference", True) else 1


if __name__ == "__main__":
    sys.exit(main())
