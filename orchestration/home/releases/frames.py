"""Frames to and from Parquet, with the same column types whichever way they were made."""

from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq


def to_arrow(frame: pd.DataFrame) -> pa.Table:
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    return table.cast(pa.schema([(field.name, _published_type(field.type)) for field in table.schema]))


def to_frame(table: pa.Table) -> pd.DataFrame:
    """Integers with gaps stay integers, and dates stay dates."""
    frame = table.to_pandas(types_mapper={pa.date32(): pd.ArrowDtype(pa.date32())}.get)
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_integer(column.type) and column.null_count:
            frame[name] = column.to_pandas(types_mapper=lambda _: pd.Int64Dtype()).array
    return frame


def read_parquet(path: Path) -> pd.DataFrame:
    return to_frame(read_arrow(path))


def read_arrow(path: Path, **equal_to: object) -> pa.Table:
    with pa.OSFile(str(path)) as file:
        return pq.read_table(file, filters=[(name, "=", value) for name, value in equal_to.items()] or None)


def read_parquet_head(path: Path, rows: int = 1000) -> tuple[pd.DataFrame, int]:
    """Its first rows, and the number of all."""
    with pa.OSFile(str(path)) as stream:
        file = pq.ParquetFile(stream)
        head = pa.Table.from_batches(islice(file.iter_batches(rows), 1), file.schema_arrow)
        return to_frame(head), file.metadata.num_rows


def to_parquet(table: pa.Table) -> bytes:
    buffer = pa.BufferOutputStream()
    pq.write_table(table, buffer)
    return buffer.getvalue().to_pybytes()


def _published_type(kind: pa.DataType) -> pa.DataType:
    # A column of text that happens to hold only NULL must not change its type from one release to the next.
    if pa.types.is_null(kind) or pa.types.is_large_string(kind):
        return pa.string()
    return pa.int64() if pa.types.is_integer(kind) else kind
