"""Gathers the four kinds of evidence about a set of segments."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

import numpy as np
import pandas as pd

from ml.evidence.gradient import Gradient, gradient
from ml.evidence.groups import Groups, find_groups
from ml.evidence.nulls import null_comparison
from ml.evidence.stability import segment_stability
from ml.parallel import Job, run_jobs
from ml.segmentation.model import Model
from ml.segmentation.preprocessing import scale
from ml.settings import EvidenceSettings, FitSettings


@dataclass(frozen=True)
class Sample:
    """The rows that the evidence rests on: in their own units, in the model's space, and their segments."""

    raw: pd.DataFrame
    scaled: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, model: Model, rows: pd.DataFrame) -> "Sample":
        raw = rows[model.features].astype(float)
        return cls(raw, scale(model.preprocessing, raw), model.assign(raw).segment_id.to_numpy())


@dataclass(frozen=True)
class Evidence:
    nulls: pd.DataFrame
    stability: pd.DataFrame
    groups: Groups
    gradient: Gradient

    @property
    def unstable(self) -> list[int]:
        return self.stability.segment_id[self.stability.stability == "unstable"].tolist()

    @property
    def segments_by_group(self) -> list[list[int]]:
        group_of = self.groups.segment_groups
        return [sorted(s for s in group_of if group_of[s] == group) for group in sorted(set(group_of.values()))]

    @property
    def beats_shuffle(self) -> bool:
        row = (self.nulls.null_model == "shuffle") & (self.nulls.k == len(self.stability))
        return bool(self.nulls.beats_null[row].any())

    @property
    def valleys(self) -> pd.DataFrame:
        return self.groups.boundaries[self.groups.boundaries.boundary_kind == "valley"]

    @property
    def verdict(self) -> str:
        if self.valleys.empty:
            return "continuum" if self.beats_shuffle and not self.unstable else "no_structure"
        return (
            "distinct"
            if len(self.segments_by_group) == len(self.stability) and not self.unstable
            else "partly_distinct"
        )

    def standing(self) -> pd.DataFrame:
        """Per segment: its group, whether valleys part it from all others, and its stability."""
        table = self.stability.set_index("segment_id")
        group = pd.Series(self.groups.segment_groups).reindex(table.index)
        alone = ~group.duplicated(keep=False) & (group.nunique() > 1)
        return table[["stability", "jaccard", "coassignment"]].assign(group_id=group, is_distinct_group=alone)


def gather(sample: Sample, inertias: Mapping[int, float], fit: FitSettings, settings: EvidenceSettings) -> Evidence:
    """`inertias` are the sample's own at each k, for comparison with the nulls."""
    raw, scaled, labels = sample.raw.reset_index(drop=True), sample.scaled, sample.labels
    search = partial(find_groups, raw, scaled, labels, seed=fit.seed, min_share=fit.min_segment_share)
    # The search is one long task. It goes first, and the many short fits fill the other workers meanwhile.
    groups, nulls, stability = run_jobs(
        Job([search], itemgetter(0)),
        null_comparison(scaled, inertias, settings, fit.seed),
        segment_stability(scaled, labels, settings, fit.seed),
    )
    return Evidence(nulls, stability, groups, gradient(scaled, labels))
