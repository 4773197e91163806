"""What dbt-duckdb loads, as profiles.yml asks: the function that the materialization `sliced` calls."""

import json

from dbt.adapters.duckdb.plugins import BasePlugin
from duckdb import DuckDBPyConnection


class Plugin(BasePlugin):
    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        def build_in_slices(model: str) -> str:
            from orchestration.warehouse import slices  # Most runs never need it.

            with conn.cursor() as db:
                return slices.build(db, slices.Model(**json.loads(model)))

        conn.create_function("build_in_slices", build_in_slices, side_effects=True)
