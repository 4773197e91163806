"""Reads dates outside dbt, with dbt's own macros."""

from collections.abc import Iterable
from datetime import date

import pyarrow as pa
from pyarrow import csv

from orchestration import sql
from orchestration.config import package
from orchestration.config.settings import Settings, TableSettings
from orchestration.config.tables import described_tables
from orchestration.extracts.find import Part
from orchestration.extracts.load import read_part


def last_transaction_date(parts: Iterable[Part], settings: Settings) -> date | None:
    table, own = described_tables()["trans"], settings.table("trans")
    texts = [batch["date"].unique() for part in parts for batch in read_part(table, part, own)]
    return max(
        read_days(pa.chunked_array(texts, pa.string()), own)["day"].drop_null().unique().to_pylist(), default=None
    )


def read_days(texts: pa.Array | pa.ChunkedArray, settings: TableSettings) -> pa.Table:
    """The values of one column as `text`, each with its `day`, which is NULL if it cannot be read."""
    macros = sql.macros()
    keys = f"""(
        select distinct '' as table_name, '' as column_name, {macros.date_key("text")} as written, 1 as row_count,
            $date_order::varchar as date_order, $timezone as timezone
        from texts
    )"""
    query = f"""
        select text, reading as day
        from texts left join ({macros.read_dates(keys, "formats")}) on {macros.date_key("text")} = written
    """
    with sql.connect() as db:
        db.register("texts", pa.table({"text": texts}))
        db.register("formats", csv.read_csv(package.DBT_PROJECT / "seeds/date_formats.csv"))
        values = {"date_order": settings.date_order, "timezone": settings.timezone or "UTC"}
        return db.sql(query, params=values).to_arrow_table()
