"""What an asset or a check shows in the UI."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import dagster as dg
import pandas as pd

from orchestration.config.descriptions import gold_tables
from orchestration.home import Home
from orchestration.home.releases.frames import to_arrow
from orchestration.home.releases.release import Release

PREVIEW_ROWS = 10
WHOLE_TABLE_ROWS = 30

# The chart or the figures at the top of a small table's page.
HIGHLIGHTS: dict[str, Callable[[pd.DataFrame], dict[str, Any]]] = {
    "clustering_evaluation": lambda t: {"silhouettes": bars(t[t.algorithm == "K-means"].set_index("k").silhouette)},
    "feature_drift": lambda t: {"drift": bars(t.set_index("feature").psi)},
    "pca_variance": lambda t: {"variance": bars(t.set_index("component").explained_variance_ratio)},
    "release_info": lambda t: {"extract": t.extract.iloc[0], "advice": t.promotion_advice.iloc[0]},
    "segment_migration": lambda t: {"movements": bars(t.groupby("movement").accounts.sum())},
    "segment_profiles": lambda t: {"shares": bars(t.set_index("segment_name").population_share)},
    "segment_stability": lambda t: {"jaccard": bars(t.set_index("segment_id").jaccard)},
    "segmentation_verdict": lambda t: {"verdict": t.verdict.iloc[0], "explanation": t.explanation.iloc[0]},
    "sensitivity_analysis": lambda t: {"agreement": bars(t.set_index("scenario").ari)},
}


def gold_metadata(name: str, table: pd.DataFrame, rows: int | None = None) -> dict[str, Any]:
    highlights = HIGHLIGHTS[name](table) if name in HIGHLIGHTS and len(table) else {}
    if "model_id" in table and table.model_id.nunique() == 1:
        highlights["model_id"] = table.model_id.iloc[0]
    return highlights | table_metadata(table, gold_tables()[name].columns if name in gold_tables() else {}, rows)


def model_metadata(
    model_id: str, fitted_on: str, choice: Mapping[str, Any], names: Mapping[Any, str]
) -> dict[str, Any]:
    segments = markdown(pd.DataFrame({"segment_id": list(names), "segment_name": list(names.values())}))
    return {"model_id": model_id, "fitted_on": fitted_on, "k": choice["k"], "why": choice["note"], "segments": segments}


def release_metadata(home: Home, release: Release) -> dict[str, Any]:
    return {
        "release_id": release.id,
        "extract": release.extract,
        "model_id": release.manifest["model_id"],
        "warehouse": dg.MetadataValue.path(home.warehouse),
        "report": dg.MetadataValue.path(release.path / "report.html"),
    }


def expectation(
    passed: object,
    expected: str,
    actual: str,
    advice: str = "",
    *,
    warns: bool = False,
    check: str | None = None,
    asset: dg.AssetKey | None = None,
) -> dg.AssetCheckResult:
    """A check's result that shows what was expected beside what was found. A step with several checks names each."""
    return dg.AssetCheckResult(
        passed=bool(passed),
        asset_key=asset,
        check_name=check,
        severity=dg.AssetCheckSeverity.WARN if warns else dg.AssetCheckSeverity.ERROR,
        description=None
        if passed
        else f"Expected {expected}, but found {actual}. {advice}".replace(" \n", "\n").strip(),
        metadata={"expected": expected, "actual": actual},
    )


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


def bars(values: pd.Series) -> dg.MarkdownMetadataValue:
    """A bar chart in text, which the UI shows without an image to store for every run."""
    longest = values.abs().max() or 1
    drawn = ["█" * round(30 * abs(value) / longest) for value in values.fillna(0)]
    table = pd.DataFrame({str(values.index.name or ""): values.index, str(values.name): values.round(3).to_numpy()})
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
