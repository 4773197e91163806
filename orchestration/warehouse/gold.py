"""Reads what dbt has built. Connections are short, because an open one would block the next build."""

from pathlib import Path

import pandas as pd

from orchestration import sql
from orchestration.home.releases.frames import to_frame
from orchestration.home.work import DATABASE


def read_gold(work: Path, name: str) -> pd.DataFrame:
    with sql.connect(work / DATABASE, read_only=True) as db:
        return to_frame(db.sql(f"from gold.{name} order by 1").to_arrow_table())
