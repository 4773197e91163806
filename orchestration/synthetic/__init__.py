"""A synthetic extract of any size, in the original layout. It describes no real person."""

import tempfile
from collections.abc import Callable
from copy import deepcopy
from datetime import date
from pathlib import Path

import numpy as np
from pyarrow import csv

from orchestration.config.tables import SYNTHETIC_MARKER
from orchestration.errors import UsageError
from orchestration.synthetic.ledger import Ledger
from orchestration.synthetic.population import DAY, Calendar, populate, with_closures
from orchestration.synthetic.side_tables import side_tables

LAYOUT = csv.WriteOptions(delimiter=";", eol="\r\n", batch_size=50_000)


def generate(
    folder: Path,
    accounts: int,
    seed: int,
    start_year: int = 1993,
    until: date | None = None,
    months: int = 0,
    on_month: Callable[[str], object] = lambda _: None,
) -> int:
    """Write six years of a bank, or its snapshot on `until`, and return the number of transactions.

    With `months`, the last ones are each an extract of their own, and all are folders named after their last month.
    Only one month's transactions are in memory at a time. The files appear when all are whole.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder. Name a new one.")
    calendar = Calendar(start_year, until)
    if calendar.end > np.datetime64(date.today()) or calendar.end < calendar.first_day(1):
        raise UsageError(f"The extract would end on {calendar.end}, which is in the future or in its first month.")
    if months >= calendar.months:
        raise UsageError(f"The bank has {calendar.months} months, of which the whole extract needs at least one.")
    folder.resolve().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".berka-", dir=folder.resolve().parent) as partial:
        count = _write_bank(Path(partial), accounts, seed, calendar, months, on_month)
        folder.mkdir(exist_ok=True)
        for file in sorted(Path(partial).iterdir()):
            file.rename(folder / file.name)
    return count


def _write_bank(
    partial: Path, accounts: int, seed: int, calendar: Calendar, months: int, on_month: Callable[[str], object]
) -> int:
    rng = np.random.default_rng(seed)
    population = populate(accounts, calendar, rng)
    if months:
        population = with_closures(population, np.random.default_rng([seed, 1]))
    # Every extract draws the same values for its other tables, and the ledger's draws come after those.
    side_rng, ledger, first = deepcopy(rng), Ledger(population, calendar, rng), 0
    side_tables(population, calendar, rng, first)
    for end in range(calendar.months - months, calendar.months + 1):
        then = Calendar(calendar.start_year, min(calendar.end, calendar.first_day(end) - DAY).item())
        folder = partial / f"{then.until:%Y-%m}" if months else partial
        folder.mkdir(exist_ok=True)
        for name, table in side_tables(population, then, deepcopy(side_rng), first).items():
            csv.write_csv(table, folder / f"{name}.asc", LAYOUT)
        _write_transactions(folder / "trans.asc", ledger, range(first, end), on_month)
        (folder / SYNTHETIC_MARKER).write_text(
            f"Synthetic data from `berka generate`: {accounts} accounts, seed {seed}.\n"
        )
        first = end
    return ledger.count


def _write_transactions(path: Path, ledger: Ledger, months: range, on_month: Callable[[str], object]) -> None:
    first = ledger.month(months[0])
    with csv.CSVWriter(path, first.schema, write_options=LAYOUT) as writer:
        writer.write_table(first)
        for month in months[1:]:
            on_month(f"Simulating month {month + 1} of {ledger.calendar.months}")
            writer.write_table(ledger.month(month))
