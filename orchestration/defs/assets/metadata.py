"""What an asset shows in the UI."""

import re
from collections.abc import Mapping
from typing import Any

import dagster as dg
import pandas as pd

from orchestration.home.releases.frames import to_arrow

PREVIEW_ROWS = 10
WHOLE_TABLE_ROWS = 30


def table_metadata(table: pd.DataFrame, descriptions: Mapping[str, str], rows: int | None = None) -> dict[str, Any]:
    shown = table if len(table) <= WHOLE_TABLE_ROWS else table.head(PREVIEW_ROWS)
    columns = [dg.TableColumn(f.name, str(f.type), descriptions.get(f.name)) for f in to_arrow(shown).schema]
    return {
        "dagster/row_count": len(table) if rows is None else rows,
        "dagster/column_schema": dg.TableSchema(columns),
        "preview": markdown(shown),
    }


def markdown(table: pd.DataFrame) -> dg.MarkdownMetadataValue:
    lines = [[_cell(name) for name in table.columns], ["---"] * table.shape[1]]
    lines += [[_cell(value) for value in row] for row in table.itertuples(index=False)]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))


def bars(values: pd.Series, digits: int = 3) -> dg.MarkdownMetadataValue:
    """A bar chart in text, which the UI shows without an image to store for every run."""
    longest = values.abs().max() or 1
    drawn = ["█" * round(30 * abs(value) / longest) for value in values.fillna(0)]
    table = pd.DataFrame(
        {str(values.index.name or ""): values.index, str(values.name): values.round(digits).to_numpy()}
    )
    return markdown(table.assign(**{" ": drawn}))


def _cell(value: object) -> str:
    if not pd.api.types.is_scalar(value):
        return "…"
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.6g}"
    # Names come from users' files and settings, and must not turn into links, images or new cells.
    return re.sub(r"([\\`*_\[\]<>|!&~])", r"\\\1", " ".join(str(value).split()))
