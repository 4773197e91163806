"""Shorthands for assets that are gold tables, which config/gold_tables.yml describes."""

from collections.abc import Iterator

import dagster as dg
import pandas as pd

from orchestration.config.descriptions import gold_tables
from orchestration.defs.io_manager import IO_MANAGER
from orchestration.defs.metadata import expectation

Events = Iterator[dg.Output | dg.AssetCheckResult]


def gold_ins(*names: str) -> dict[str, dg.AssetIn]:
    return {name: dg.AssetIn(["gold", name]) for name in names}


def gold_outs(*names: str) -> dict[str, dg.AssetOut]:
    return {name: stored_out(gold_tables()[name].description, key=["gold", name]) for name in names}


def stored_out(description: str, key: list[str] | None = None) -> dg.AssetOut:
    return dg.AssetOut(key=key, description=description, io_manager_key=IO_MANAGER, kinds={"python"})


def grain_checks(*names: str) -> list[dg.AssetCheckSpec]:
    return [
        dg.AssetCheckSpec("has_its_grain", asset=["gold", name], description=f"It has {_grain(name)}.", blocking=True)
        for name in names
    ]


def gold_outputs(context: dg.AssetExecutionContext, **tables: pd.DataFrame) -> Events:
    """Each table, and the result of its grain check."""
    for name, table in tables.items():
        grain = gold_tables()[name].grain
        surplus = int(table.duplicated(grain).sum()) if grain else len(table) - 1
        found = f"{len(table):,} rows, {abs(surplus):,} of them repeated or missing"
        yield dg.Output(table, name)
        yield expectation(
            surplus == 0, _grain(name), found, check="has_its_grain", asset=context.asset_key_for_output(name)
        )


def _grain(name: str) -> str:
    grain = gold_tables()[name].grain
    return f"one row per {', '.join(grain)}" if grain else "exactly one row"
