"""Writes what dbt has built as the files of the next history. Only the parts that have changed are written."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from orchestration import sql
from orchestration.config import package
from orchestration.extracts.source import Source
from orchestration.home.history import LEDGER, MONTHS, History, Part
from orchestration.warehouse.gold import connect_within_limit
from orchestration.warehouse.slices import storable

SIDE_TABLES = ("accounts", "clients", "dispositions", "cards", "loans", "standing_orders", "districts")
QUERIES = {
    **{name: f"select * exclude (source_row, unreadable_columns) from silver.{name}" for name in SIDE_TABLES},
    "reversals": "from silver.reversals",
    "opening_balances": "select account_id, opening_balance from silver.reconciliation where opening_balance not null",
}


def export_history(work: Path, folder: Path, earlier: dict[str, Part], source: Source) -> History:
    """New files go into `folder`. `earlier` are the parts of the history that the extract was added to."""
    with connect_within_limit(work) as db:
        # With the default threshold, the rows of a large ledger wait in memory and spill before they are written.
        db.execute("set preserve_insertion_order = false; set partitioned_write_flush_threshold = 100000")
        (coverage,) = db.sql("from silver.coverage").to_arrow_table().to_pylist()
        if db.sql("from history.summary where first_date is null").fetchall():  # It was damaged, and is given up.
            earlier = {}
        parts = _ledger_parts(db, coverage, folder, earlier) | _summed_parts(db, folder, earlier)
        parts |= {name: _table_part(db, name, folder, earlier.get(name)) for name in QUERIES}
        text_ids = sorted(name for (name,) in db.sql("from silver.text_ids").fetchall())
    return History(
        first_date=coverage["ledger_first_date"],
        last_date=coverage["as_of_date"],
        history_from=coverage["history_from"],
        is_whole=coverage["is_ledger_whole"],
        is_cut=coverage["is_cut"],
        text_ids=text_ids,
        parts=dict(sorted(parts.items())),
        summed_by=source.fingerprint.sql,
        made_by=source.fingerprint.files,
        made_by_whole=not coverage["is_partial"],
        made_on=source.base,
    )


def _table_part(db: DuckDBPyConnection, name: str, folder: Path, earlier: Part | None) -> Part:
    totals = db.sql(f"select count(*), sum(hash(rows)) from ({QUERIES[name]}) as rows").fetchall()
    digest = package.digest(totals, db.sql(QUERIES[name]).columns)
    if earlier and earlier.digest == digest:
        return earlier
    db.execute(f"copy ({QUERIES[name]}) to {sql.literal(folder / name)} (format parquet)")
    return _part(name, digest, [folder / name], folder)


def _ledger_parts(db: DuckDBPyConnection, coverage: dict, folder: Path, earlier: dict[str, Part]) -> dict[str, Part]:
    """A period touches only its own months. A whole extract replaces all."""
    first, last = (f"{LEDGER}-{coverage[day]:%Y-%m}" for day in ("first_date", "last_date"))
    kept = {name: part for name, part in earlier.items() if name.startswith(LEDGER) and not first <= name <= last}
    touched = (
        f"transaction_date between '{coverage['first_date']:%Y-%m}-01' and last_day(date '{coverage['last_date']}')"
    )
    rows = f"""
        select * exclude (source_row, unreadable_columns), last_day(transaction_date) as month_end
        from silver.ledger
        where transaction_date <= '{coverage["as_of_date"]}' and {touched if coverage["is_period"] else "true"}
    """
    return (kept if coverage["is_period"] else {}) | _by_month(db, LEDGER, rows, folder, earlier)


def _summed_parts(db: DuckDBPyConnection, folder: Path, earlier: dict[str, Part]) -> dict[str, Part]:
    ((first_open,),) = db.sql("select strftime(month, '%Y-%m') from intermediate.first_open_month").fetchall()
    kept = {name: part for name, part in earlier.items() if f"{MONTHS}-" < name < f"{MONTHS}-{first_open}"}
    rows = storable(db, "select *, last_day(month) as month_end from intermediate.summed_months")
    return kept | _by_month(db, MONTHS, rows, folder, earlier)


def _by_month(db: DuckDBPyConnection, table: str, rows: str, folder: Path, earlier: dict[str, Part]) -> dict[str, Part]:
    """A part for each `month_end` of the rows. One that an earlier part equals is not written again."""
    totals = db.sql(f"select month_end, count(*), sum(hash(rows)) from ({rows}) as rows group by month_end").fetchall()
    columns = db.sql(rows).columns  # A row's hash leaves out their names.
    months = {f"{table}-{month:%Y-%m}": (month, package.digest(rest, columns)) for month, *rest in totals}
    same = {name: earlier[name] for name, (_, d) in months.items() if name in earlier and earlier[name].digest == d}
    changed = {name: month for name, month in months.items() if name not in same}
    if changed:
        wanted = ", ".join(f"'{month}'" for month, _ in changed.values())
        db.execute(f"""
            copy (from ({rows}) where {f"month_end in ({wanted})" if same else "true"}) to {sql.literal(folder / table)}
            (format parquet, partition_by month_end)
        """)
    return same | {
        name: _part(name, digest, sorted((folder / table / f"month_end={month}").iterdir()), folder)
        for name, (month, digest) in changed.items()
    }


def _part(name: str, digest: str, drafts: list[Path], folder: Path) -> Part:
    files = {}
    for draft in drafts:
        checksum = package.file_hash(draft)
        draft.chmod(0o400)
        files[draft.rename(folder / f"{name}-{checksum[:16]}.parquet").name] = checksum
    return Part(digest=digest, files=files)
