"""What a report is about. A release and an assessed table both come in this form."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ml.assess import Assessment
from ml.evidence.gather import Sample
from ml.segmentation import components, preprocessing, profiles
from ml.settings import DriftSettings, EvidenceSettings, FitSettings
from orchestration.config.features import Feature, catalogue, flags, side_by_side
from orchestration.config.settings import Settings
from orchestration.home.releases.models import NamedModel
from orchestration.segments.accounts import Accounts
from orchestration.segments.summary import CHANGE_COLUMNS, TABLES, Changed, Summary
from orchestration.segments.tables import profiled_features

# Okabe and Ito's colours, then four of Paul Tol's: both sets were chosen for colour-blind readers.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933", "#882255", "#44AA99"]


@dataclass(frozen=True)
class Subject:
    title: str
    noun: str
    tables: Mapping[str, pd.DataFrame]
    """By their gold names. A section whose table is not here is left out."""
    sample: Sample
    overall: pd.Series
    """The profiles' medians and rates, for all rows together."""
    centres: pd.DataFrame
    plane: np.ndarray
    """Like `tsne`, the place of each row of the sample."""
    tsne: np.ndarray | None = None
    features: Mapping[str, Feature] = field(default_factory=dict)
    """Every column that could have been used."""
    evidence: EvidenceSettings = field(default_factory=EvidenceSettings)
    drift: DriftSettings = field(default_factory=DriftSettings)
    rows_left_out: int = 0

    def rows(self, name: str) -> list[dict[str, Any]]:
        """For templates: a missing value is None."""
        return plain_rows(self.tables[name]) if name in self.tables else []

    @cached_property
    def summary(self) -> Summary:
        changes = self.tables.get("behavior_changes")
        changed = None if changes is None else Changed.of(list(changes[CHANGE_COLUMNS].itertuples(index=False)))
        return Summary({name: self.rows(name) for name in TABLES}, self.noun, changed)

    @cached_property
    def names(self) -> dict[int, str]:
        return {row["segment_id"]: row["segment_name"] for row in self.rows("segment_profiles")}

    @cached_property
    def slots(self) -> dict[int, int]:
        """A segment's place in the palette follows from its id, so it is the same in every release."""
        slots: dict[int, int] = {}
        for segment in sorted(self.names):
            options = [(segment + step) % len(PALETTE) for step in range(len(PALETTE))]
            slots[segment] = next((slot for slot in options if slot not in slots.values()), options[0])
        return slots

    @property
    def unused_features(self) -> list[Feature]:
        return [feature for name, feature in self.features.items() if name not in self.sample.raw]

    def colour(self, segment: int) -> str:
        return PALETTE[self.slots[segment]]

    def feature(self, name: str) -> Feature:
        return self.features.get(name) or Feature("", name)

    def pair(self, name: str, first: float, second: float) -> tuple[str, str]:
        return side_by_side(first, second, self.feature(name).unit)

    def in_labels(self, text: str) -> str:
        """A sentence from a table, with column names turned into words."""
        return re.sub(r"\w+", lambda word: self.feature(word[0]).label, text)


def plain_rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def of_release(
    accounts: Accounts, named: NamedModel, settings: Settings, tables: Mapping[str, pd.DataFrame]
) -> Subject:
    sample, model = Sample.of(named.model, accounts.sample), named.model
    own = [name for name in accounts.features if name not in catalogue()]
    return Subject(
        title="Account segments",
        noun="accounts",
        tables={**tables, **({} if accounts.changes is None else {"behavior_changes": accounts.changes})},
        sample=sample,
        overall=profiles.portfolio(accounts.usable, profiled_features(named), flags()),
        centres=model.centres,
        plane=components.plane(model.pca, sample.scaled),
        tsne=components.tsne(sample.scaled, settings.model) if settings.model.tsne else None,
        features=catalogue() | {name: Feature(accounts.user_tables.describe(name), name) for name in own},
        evidence=settings.evidence,
        drift=settings.drift,
    )


def of_assessment(result: Assessment, file_name: str) -> Subject:
    raw, scaled = result.sample.raw, result.sample.scaled
    pca = components.fit_pca(scaled)
    tables = {
        "segmentation_verdict": result.summary,
        "segment_profiles": result.segments,
        "segment_rules": result.rules,
        "natural_groups": result.groups,
        "segment_boundaries": result.boundaries,
        "segment_stability": result.stability,
        "null_comparison": result.nulls,
        "clustering_evaluation": result.evaluation,
        "feature_diagnostics": preprocessing.feature_diagnostics(result.preprocessing, raw),
        "feature_correlations": preprocessing.feature_correlations(raw),
        "pca_variance": components.pca_variance(pca, FitSettings().variance_share),
        "pca_loadings": components.pca_loadings(pca, list(raw.columns)),
    }
    notes = dict.fromkeys([*(name for name in result.columns if name in raw), *raw], "") | {
        name: f"{why.capitalize()}." for name, why in result.columns_left_out.items()
    }
    return Subject(
        title=f"Groups in {file_name}",
        noun="rows",
        tables=tables,
        sample=result.sample,
        overall=result.overall,
        centres=result.centres,
        plane=components.plane(pca, scaled),
        features={name: Feature("", name, note=note) for name, note in notes.items()},
        rows_left_out=result.rows_left_out,
    )
