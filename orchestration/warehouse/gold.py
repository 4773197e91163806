"""Reads what dbt has built. Connections are short, because an open one would block the next build."""

from pathlib import Path

import pyarrow as pa

from orchestration import sql
from orchestration.home.work import DATABASE


def read_gold(work: Path, name: str) -> pa.Table:
    with sql.connect(work / DATABASE, read_only=True) as db:
        return db.sql(f"from gold.{sql.name(name)} order by all").to_arrow_table()
