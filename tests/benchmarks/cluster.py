"""A first load in 24 parts on two Dask workers: how much of the run they carry.

python -m tests.benchmarks.cluster [ACCOUNTS]
"""

import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
from distributed import get_task_stream

from orchestration.definitions import build_definitions
from tests.benchmarks.measure import measure
from tests.cluster import two_workers
from tests.support import BERKA


def split(extract):
    """By quarter, into Hive folders. Returns the number of transactions."""
    whole = extract / "trans.asc"
    rows = duckdb.read_csv(str(whole), sep=";", all_varchar=True)
    ((count,),) = rows.count("*").fetchall()
    quarters = rows.select("*, date[:2] || 'q' || ((date[3:4]::int + 2) // 3) as quarter")
    quarters.write_csv(str(extract / "trans"), partition_by=["quarter"])
    whole.unlink()
    return count


def busy_seconds(tasks):
    """Of all workers added up, and the time during which any of them was at work."""
    spans = [(s["start"], s["stop"]) for task in tasks for s in task["startstops"] if s["action"] == "compute"]
    starts, stops = np.array(sorted(spans)).T
    reached = np.maximum.accumulate(stops)
    return (stops - starts).sum(), (reached - np.maximum(starts, np.r_[0, reached[:-1]])).sum()


def main(accounts=45_000):
    with tempfile.TemporaryDirectory() as scratch, two_workers(scratch) as cluster:
        extract = Path(scratch, "bank")
        build_definitions(Path(scratch))
        measure(BERKA, "generate", extract, "--accounts", accounts, "--seed", 2027)
        print(f"{split(extract):,} transactions in {len(list(extract.glob('trans/*/*')))} parts")
        print(f"On this machine alone: {measure(BERKA, 'run', extract, '--home', Path(scratch, 'a')).seconds:.0f} s")
        with get_task_stream(cluster.client) as stream:
            run = measure(BERKA, "run", extract, "--home", Path(scratch, "b"), "--scheduler", cluster.address)
        print(f"With two workers: {run.seconds:.0f} s")
        for work, name in (("reading", "_copy_part"), ("the models", "_build_slice"), ("all, with the fits", "")):
            total, elapsed = busy_seconds([task for task in stream.data if name.strip("_") in str(task["key"])])
            print(f"  {work}: {total:.0f} s of work, during {elapsed:.0f} s ({elapsed / run.seconds:.0%} of the run)")


if __name__ == "__main__":
    main(*sys.argv[1:])
