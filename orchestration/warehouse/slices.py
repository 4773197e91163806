"""Builds a dbt model in slices, each by the model's own SQL on a part of its inputs. The result is Parquet files.

A model that works row by row is sliced by `source_row`, and files its rows under their account's slice. A model that
works account by account then reads only its slice's files. So the shared folder does the shuffling.
"""

import shutil
import tempfile
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from duckdb import DuckDBPyConnection

from orchestration import sql
from orchestration.extracts.load import ROWS_PER_PART
from orchestration.home.work import DATABASE, SLICES
from orchestration.workers import run_on_cluster

NO_ROWS = "empty.parquet"


@dataclass(frozen=True)
class Model:
    name: str
    query: str
    sliced_by: str
    """`source_row` or `account_id`."""
    slices: int
    inputs: list[list[str]]
    """The schema and name of all that it reads, also through views; each after its own inputs."""


def use_scheduler(work: Path, address: str) -> None:
    """Where the next builds send their slices. With no address, they run here."""
    with sql.connect(work / DATABASE) as db:
        db.execute("update raw.options set scheduler = nullif(?, '')", [address])


def build(db: DuckDBPyConnection, model: Model) -> str:
    """Returns a query over the files that it has written. dbt runs in the work folder."""
    folder = Path.cwd() / SLICES / model.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    ((scheduler, memory),) = db.sql("select scheduler, memory_bytes from raw.options").fetchall()
    with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as scratch:
        db.execute(f"copy ({storable(db, model.query)} limit 0) to {sql.literal(folder / NO_ROWS)}")
        # A Dask worker runs one task on each of its threads.
        limits = f"set memory_limit = '{memory:d}B';" + ("set threads = 1;" if scheduler else "")
        tasks = [partial(_build_slice, model, views, Path(scratch), limits) for views in _inputs(db, model, scratch)]
        attempts = run_on_cluster(scheduler, tasks) if scheduler else [task() for task in tasks]
        for number, attempt in enumerate(attempts):
            for file in attempt.glob("slice=*/*.parquet"):
                (folder / file.parent.name).mkdir(exist_ok=True)
                file.rename(folder / file.parent.name / f"{number}-{file.name}")
    return _read(_files(folder, "*"), _types(db, model.query))


def _build_slice(model: Model, views: dict[str, str], scratch: Path, limits: str) -> Path:
    """Each attempt has its own folder, because a worker that was given up for dead may still be writing."""
    attempt = Path(tempfile.mkdtemp(dir=scratch))
    with sql.connect() as db:
        db.execute(f"""
            attach ':memory:' as work; use work; {limits}
            set temp_directory = {sql.literal(attempt / "spill")}; set preserve_insertion_order = false
        """)
        for name, query in views.items():
            db.execute(f"create schema if not exists {name.partition('.')[0]}; create view {name} as {query}")
        account = "account_id" if "account_id" in _types(db, model.query) else "0"
        slice_ = f"(hash({account}) % {model.slices}) || '-of-{model.slices}'"
        db.execute(f"""
            copy (select *, {slice_} as slice from ({storable(db, model.query)}))
            to {sql.literal(attempt / "rows")} (format parquet, partition_by slice)
        """)
    return attempt / "rows"


def _inputs(db: DuckDBPyConnection, model: Model, scratch: str) -> list[dict[str, str]]:
    """For each slice, a query in place of each relation. Workers cannot open the database while dbt has it."""
    stored = db.sql("select schema_name, view_name, sql from duckdb_views() where not internal").fetchall()
    views = {(schema, name): statement.partition(" AS ")[2].rstrip("; \n") for schema, name, statement in stored}
    tables = set(db.sql("select schema_name, table_name from duckdb_tables()").fetchall())
    conditions, inputs = _conditions(db, model), {}
    for schema, name in dict.fromkeys(map(tuple, model.inputs)):
        if (schema, name) not in views.keys() | tables:  # A home without a history lacks its tables.
            continue
        relation = f"{sql.name(schema)}.{sql.name(name)}"
        types, folder = _types(db, f"from {relation}"), Path(scratch).parent / name
        if (schema, name) in tables:
            file = Path(scratch, f"{schema}.{name}.parquet")
            db.execute(f"copy ({storable(db, f'from {relation}')}) to {sql.literal(file)}")
            queries = [_read([file], types)] * model.slices
        # An earlier build may have had another number of slices, whose files are then all read.
        elif model.sliced_by == "account_id" and "account_id" in types and any(folder.glob(f"*-of-{model.slices}")):
            queries = [_read(_files(folder, f"{n}-of-*"), types) for n in range(model.slices)]
        else:
            queries = [views[schema, name]] * model.slices
        kept = conditions if model.sliced_by in types else ["true"] * model.slices
        inputs[relation] = [f"from ({query}) where {condition}" for query, condition in zip(queries, kept, strict=True)]
    return [{relation: queries[n] for relation, queries in inputs.items()} for n in range(model.slices)]


def _conditions(db: DuckDBPyConnection, model: Model) -> list[str]:
    """Every row meets exactly one of them."""
    if model.sliced_by == "account_id":
        return [f"hash(account_id) % {model.slices} = {n}" for n in range(model.slices)]
    sizes = db.sql("select row_count from raw.parts where table_name = 'trans' order by part").fetchnumpy()["row_count"]
    ends, cuts = sizes.cumsum(), np.arange(1, model.slices) * sizes.sum() // model.slices
    parts = np.searchsorted(ends, cuts)
    borders = parts * ROWS_PER_PART + cuts - (ends - sizes)[parts]
    return [f"source_row > {low} and source_row <= {high}" for low, high in pairwise([-1, *borders, 2**62])]


def _types(db: DuckDBPyConnection, query: str) -> dict[str, str]:
    return {name: kind for name, kind, *_ in db.sql(f"describe from ({query}\n)").fetchall()}


def storable(db: DuckDBPyConnection, query: str) -> str:
    """The query with types that Parquet keeps. It has no integers of 128 bits, and would get them rounded."""
    exact = {name: "decimal(38, 0)" if kind == "HUGEINT" else kind for name, kind in _types(db, query).items()}
    return f"select {_casts(exact)} from ({query}\n)"


def _files(folder: Path, slice_: str) -> list[Path]:
    """The largest first. DuckDB estimates the rows of all by it, and holds the side of a join that seems smaller."""
    files = sorted(folder.glob(f"slice={slice_}/*"), key=lambda file: file.stat().st_size, reverse=True)
    return files or [folder / NO_ROWS]


def _read(files: list[Path], types: dict[str, str]) -> str:
    return f"select {_casts(types)} from {sql.parquet(*files)}"


def _casts(types: dict[str, str]) -> str:
    return ", ".join(f"{sql.name(name)}::{kind} as {sql.name(name)}" for name, kind in types.items())
