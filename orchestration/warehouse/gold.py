"""Reads what dbt has built. Connections are short, because an open one would block the next build."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from orchestration import sql
from orchestration.home.releases.frames import to_frame
from orchestration.home.work import DATABASE


def read_gold(work: Path, name: str) -> pd.DataFrame:
    return to_frame(read_gold_arrow(work, name, order="1"))


def read_gold_arrow(work: Path, name: str, order: str = "all") -> pa.Table:
    with sql.connect(work / DATABASE, read_only=True) as db:
        return db.sql(f"from gold.{sql.name(name)} order by {order}").to_arrow_table()
