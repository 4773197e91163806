"""36 months fed to one home. Exits with 1 if the last costs over 1.3 times the first, per account.

python -m tests.benchmarks.growth [ACCOUNTS]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from tests.benchmarks.measure import measure, megabytes
from tests.support import BERKA, query

MONTHS, MOST = 36, 1.3


def month(extract, home):
    run = measure(BERKA, "run", extract, "--home", home, "--accept-changes")  # A young bank drifts.
    info = query(home, "from release_info").iloc[0]
    sizes = {"history": megabytes(home / "history"), "release": megabytes(home / "current")}
    row = {"seconds": run.seconds, "gigabytes": run.gigabytes, **sizes, **info[["accounts", "transactions"]]}
    print(extract.name, ", ".join(f"{name} {value:,.2f}" for name, value in row.items()), flush=True)
    return row


def main(accounts=4_500):
    with tempfile.TemporaryDirectory() as scratch:
        extracts, home = Path(scratch, "extracts"), Path(scratch, "home")
        measure(BERKA, "generate", extracts, "--accounts", accounts, "--seed", 2027, "--months", MONTHS)
        months = pd.DataFrame([month(extract, home) for extract in sorted(extracts.iterdir())][1:])
    growth = months.iloc[-1] / months.iloc[0]
    print("The last month over the first:", growth.round(2).to_dict())
    return int((growth[["seconds", "gigabytes"]] / growth.accounts > MOST).any())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
