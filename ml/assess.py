"""The evidence and the verdict for anyone's table of numbers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from ml.columns import select
from ml.evidence.gather import Sample, gather
from ml.evidence.groups import find_groups
from ml.evidence.natural import describe_groups, group_labels
from ml.evidence.verdict import verdict_table
from ml.segmentation import profiles
from ml.segmentation.fit import fit_segments
from ml.segmentation.preprocessing import evidence_rows
from ml.segmentation.rule_texts import Wording, rule_table
from ml.segmentation.rules import find_rules
from ml.settings import EvidenceSettings, FitSettings

REMEDY = "--method groups makes them the segments"


@dataclass(frozen=True)
class Assessment:
    verdict: str
    distinct_groups: int
    selected_k: int
    explanation: str
    segments: pd.DataFrame
    rules: pd.DataFrame
    """A short rule for each segment."""
    overall: pd.Series
    """The medians and rates of `segments`, for all rows together."""
    boundaries: pd.DataFrame
    labels: pd.Series
    """The segment of each row of the table, missing where the row was left out."""
    groups: pd.DataFrame
    """One row per firm group."""
    group_labels: pd.Series
    columns: list[str]
    columns_left_out: dict[str, str]
    rows_left_out: int
    values_filled: int
    summary: pd.DataFrame
    """One row: the verdict with its supporting figures."""
    evaluation: pd.DataFrame
    nulls: pd.DataFrame
    stability: pd.DataFrame
    centres: pd.DataFrame
    preprocessing: Pipeline
    sample: Sample

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        tables = {
            name: getattr(self, name) for name in ("segments", "rules", "groups", "boundaries", "evaluation", "nulls")
        }
        return {
            **_records(self.summary)[0],
            "rows": int(self.labels.count()),
            "rows_left_out": self.rows_left_out,
            "values_filled": self.values_filled,
            "columns": self.columns,
            "columns_left_out": self.columns_left_out,
            **{name: _records(table) for name, table in tables.items()},
        }


def assess(
    frame: pd.DataFrame,
    *,
    columns: Sequence[str] | None = None,
    id_column: str | None = None,
    k: int | None = None,
    method: str | None = None,
    seed: int | None = None,
    fit: FitSettings | None = None,
    evidence: EvidenceSettings | None = None,
) -> Assessment:
    """Segment the rows of `frame`, and say whether the segments are real.

    Ids, codes, free text and constant columns are left out; the result lists them. `columns` chooses the columns
    yourself. `k`, `method` and `seed` override those of `fit`. The order of the rows and columns does not matter, and
    `frame` is not changed. Fits run in parallel inside `joblib.parallel_config(n_jobs=-1)`. Raises `DataError` if the
    table cannot be used.
    """
    given = {name: value for name, value in {"k": k, "method": method, "seed": seed}.items() if value is not None}
    fit, evidence = FitSettings.model_validate(dict(fit or FitSettings()) | given), evidence or EvidenceSettings()
    chosen = select(frame, columns, id_column, fit.min_rows)
    groups = find_groups(evidence_rows(chosen.mixed, fit), seed=fit.seed, min_share=fit.min_segment_share)
    fitted = fit_segments(chosen.values, fit, groups.labels, with_mixtures=False, indicators=chosen.indicators)
    sample, segments, choice = evidence_rows(chosen.values, fit), fitted.labels, fitted.choice
    drawn = Sample(sample, fitted.scaled_sample, segments[sample.index].to_numpy())
    found = gather(drawn, groups, fitted.inertias, fit, evidence)

    centres = fitted.centres(np.arange(choice.k))
    medians = [name for name in chosen.columns if name in chosen.values]
    statistics = profiles.statistics(chosen.values, segments, medians, chosen.indicators)
    overall = profiles.portfolio(chosen.values, medians, chosen.indicators)
    marked, wording = profiles.confirmed(centres, statistics, overall), Wording(categories=chosen.categories)
    names = profiles.descriptive_names(marked, wording.labels)
    rules = rule_table(find_rules(chosen.values, segments, list(names), fit.seed), wording)
    summary = verdict_table(found, names, choice, fit.transform, REMEDY)
    in_groups = group_labels(groups, drawn, fitted.preprocessing, chosen.values, fit.seed)
    assigned = pd.DataFrame({"natural_group_id": in_groups, "segment_name": segments.map(names)})

    def by_row(labels: pd.Series, name: str) -> pd.Series:
        return labels.reindex(np.arange(len(frame))).astype("Int64").set_axis(frame.index).rename(name)

    return Assessment(
        verdict=found.verdict,
        distinct_groups=groups.count,
        selected_k=choice.k,
        explanation=summary.explanation[0],
        segments=profiles.describe(statistics, marked, names, found.standing()),
        rules=rules.rename_axis("segment_id").reset_index(),
        overall=overall,
        boundaries=found.boundaries,
        labels=by_row(segments, "segment_id"),
        groups=describe_groups(
            groups,
            drawn,
            np.arange(groups.count),
            chosen.values,
            assigned,
            medians,
            chosen.indicators,
            wording,
            fit.seed,
        ),
        group_labels=by_row(in_groups, "natural_group_id"),
        values_filled=chosen.values_filled,
        columns=chosen.columns,
        columns_left_out=chosen.left_out,
        rows_left_out=chosen.rows_left_out,
        summary=summary,
        evaluation=fitted.evaluation.drop(columns=["aic", "bic", "on_variance_floor"]),
        nulls=found.nulls,
        stability=found.stability,
        centres=centres,
        preprocessing=fitted.preprocessing,
        sample=drawn,
    )


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.to_json(orient="records", double_precision=15))
