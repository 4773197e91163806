"""Feeds the real sample month by month from 1997, and compares every release with the whole extract cut at its date.

BERKA_REFERENCE=... python -m tests.benchmarks.months
"""

import shutil
import tempfile
from pathlib import Path

import pandas as pd

from tests.feeds import assert_same_results, land, period
from tests.support import berka, current, read_extract, reference_folder


def main(folder):
    sample, fed, whole = reference_folder() / "berka/sample", folder / "fed", folder / "whole"
    tables = read_extract(sample)
    berka("run", land(fed, "start", period(tables, last="961231"), synthetic=False), home=fed).ok()
    shutil.copytree(fed, whole, symlinks=True)
    for number, month in enumerate(pd.period_range("1997-01", "1998-12", freq="M")):
        first, last = month.start_time - pd.Timedelta(days=[0, 3, 45][number % 3]), month.end_time
        berka(
            "run", land(fed, str(month), period(tables, f"{first:%y%m%d}", f"{last:%y%m%d}"), synthetic=False), home=fed
        ).ok()
        berka("run", sample, "--as-of", f"{last:%Y-%m-%d}", home=whole).ok()
        assert_same_results(fed, whole)
        print(f"{current(fed)}, from {first:%Y-%m-%d}: the same features, segments and outliers", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
