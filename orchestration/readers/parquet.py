"""A Parquet file's columns as text."""

from collections.abc import Collection, Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from orchestration.readers.delimited import numbered
from orchestration.readers.heads import Header


def read_parquet(file: pq.ParquetFile, header: Header) -> Iterator[pa.Table]:
    # Spark writes its timestamps in this type, in UTC and without saying so.
    in_utc = {column.name for column in file.schema if column.physical_type == "INT96"}
    done = 0
    for batch in file.iter_batches(batch_size=250_000):
        columns = [_as_text(column, name in in_utc) for name, column in zip(batch.schema.names, batch, strict=True)]
        yield numbered(header, columns, pa.arange(done + 1, done + len(batch) + 1))
        done += len(batch)


def index_columns(file: pq.ParquetFile) -> Collection[str]:
    """The columns in which pandas has stored a frame's row labels."""
    described = file.schema_arrow.pandas_metadata or {}
    return [column for column in described.get("index_columns", []) if isinstance(column, str)]


def _as_text(column: pa.Array, is_in_utc: bool) -> pa.Array:
    if pa.types.is_floating(column.type):
        # Arrow writes large floats as 6.2e+10, which no longer looks like the id that it may be.
        column = column.cast(pa.float32()) if pa.types.is_float16(column.type) else column
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
        digits = pc.if_else(whole, column, None).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.coalesce(digits, column.cast(pa.string()), "")
    if is_in_utc:
        column = column.cast(pa.timestamp("ns", "UTC"))
    if isinstance(column.type, pa.UuidType):
        return pa.array([str(value or "") for value in column.to_pylist()])
    try:
        # A type such as pandas' Period is stored as a number that means something else.
        if not isinstance(column.type, pa.BaseExtensionType):
            return column.cast(pa.string()).fill_null("")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        pass
    # Lists, raw bytes and the like. Where a number, a date or a code is needed, this fails as any other word does.
    return pc.if_else(column.is_valid(), "(not text)", "")
