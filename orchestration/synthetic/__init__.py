"""A synthetic extract of any size, in the original layout. It describes no real person."""

import tempfile
from collections.abc import Callable
from datetime import date
from pathlib import Path

import numpy as np
from pyarrow import csv

from orchestration.config.tables import SYNTHETIC_MARKER
from orchestration.errors import UsageError
from orchestration.synthetic.ledger import Ledger
from orchestration.synthetic.population import MONTHS, Calendar, populate
from orchestration.synthetic.side_tables import side_tables

LAYOUT = csv.WriteOptions(delimiter=";", eol="\r\n", batch_size=50_000)


def generate(
    folder: Path,
    accounts: int,
    seed: int,
    start_year: int = 1993,
    until: date | None = None,
    on_month: Callable[[str], object] = lambda _: None,
) -> int:
    """Write six years of a bank, or its snapshot on `until`, and return the number of transactions.

    Only one month's transactions are in memory at a time. The files appear when all are whole.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder. Name a new one.")
    calendar = Calendar(start_year, until)
    if calendar.end > np.datetime64(date.today()) or calendar.end < calendar.first_day(1):
        raise UsageError(f"The extract would end on {calendar.end}, which is in the future or in its first month.")
    folder.resolve().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".berka-", dir=folder.resolve().parent) as partial:
        count = _write_bank(Path(partial), accounts, seed, calendar, on_month)
        folder.mkdir(exist_ok=True)
        for file in sorted(Path(partial).iterdir()):
            file.rename(folder / file.name)
    return count


def _write_bank(partial: Path, accounts: int, seed: int, calendar: Calendar, on_month: Callable[[str], object]) -> int:
    rng = np.random.default_rng(seed)
    population = populate(accounts, calendar, rng)
    for name, table in side_tables(population, calendar, rng).items():
        csv.write_csv(table, partial / f"{name}.asc", LAYOUT)
    ledger = Ledger(population, calendar, rng)
    first = ledger.month(0)
    with csv.CSVWriter(partial / "trans.asc", first.schema, write_options=LAYOUT) as writer:
        writer.write_table(first)
        for month in range(1, MONTHS):
            on_month(f"Simulating month {month + 1} of {MONTHS}")
            writer.write_table(ledger.month(month))
    (partial / SYNTHETIC_MARKER).write_text(
        f"Synthetic data from `berka generate`: {accounts} accounts, seed {seed}.\n"
    )
    return ledger.count
