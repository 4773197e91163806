"""Gathers the four kinds of evidence about a set of segments."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from operator import itemgetter

import numpy as np
import pandas as pd

from ml.evidence.gradient import Gradient, gradient
from ml.evidence.groups import Groups
from ml.evidence.groups.boundaries import describe_boundaries, join_segments
from ml.evidence.nulls import null_comparison
from ml.evidence.stability import segment_stability
from ml.parallel import Job, run_jobs
from ml.segmentation.model import Model
from ml.segmentation.preprocessing import scale
from ml.settings import EvidenceSettings, FitSettings

# A segment is a group if this share of its rows lies in the group, and it has this share of the group's rows.
PURE, WHOLE = 0.85, 2 / 3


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
    boundaries: pd.DataFrame
    gradient: Gradient
    labels: np.ndarray
    """The segment of each row that `groups` has."""

    @cached_property
    def is_group(self) -> pd.Series:
        """For each segment: valleys part it from all others, and it is one firm group."""
        shared = pd.crosstab(self.labels, self.groups.labels)
        is_same = shared.ge(PURE * shared.sum(axis=1), axis=0) & (shared >= WHOLE * shared.sum())
        return is_same.any(axis=1) & ~self.joined.duplicated(keep=False) & (self.joined.nunique() > 1)

    @cached_property
    def joined(self) -> pd.Series:
        """A `group_id` per segment, shared by segments that no valley parts."""
        return pd.Series(join_segments(self.labels, self.boundaries))

    @property
    def follows_groups(self) -> bool:
        """Valleys part the segments into as many sets as there are groups, and no segment straddles two groups."""
        shares = pd.crosstab(self.labels, self.groups.labels, normalize="index")
        return self.joined.nunique() == self.groups.count and bool((shares.max(axis=1) >= PURE).all())

    @property
    def unstable(self) -> list[int]:
        return self.stability.segment_id[self.stability.stability == "unstable"].tolist()

    @property
    def segments_by_group(self) -> list[list[int]]:
        return [part.index.tolist() for _, part in self.joined.groupby(self.joined)]

    @property
    def beats_shuffle(self) -> bool:
        row = (self.nulls.null_model == "shuffle") & (self.nulls.k == len(self.stability))
        return bool(self.nulls.beats_null[row].any())

    @property
    def valleys(self) -> pd.DataFrame:
        return self.boundaries[self.boundaries.boundary_kind == "valley"]

    @property
    def verdict(self) -> str:
        if self.valleys.empty:
            return "continuum" if self.beats_shuffle and not self.unstable else "no_structure"
        are_groups = self.follows_groups and self.is_group.all() and not self.unstable
        return "distinct" if are_groups else "partly_distinct"

    def standing(self) -> pd.DataFrame:
        """Per segment: the set that valleys enclose it in, whether it is a group itself, and its stability."""
        table = self.stability.set_index("segment_id")[["stability", "jaccard", "coassignment"]]
        return table.assign(group_id=self.joined, is_distinct_group=self.is_group)


def gather(
    sample: Sample, groups: Groups, inertias: Mapping[int, float], fit: FitSettings, settings: EvidenceSettings
) -> Evidence:
    """`groups` and `inertias` are the sample's own; the second at each k, for comparison with the nulls."""
    raw, scaled, labels = sample.raw.reset_index(drop=True), sample.scaled, sample.labels
    searches = groups.searches if fit.method == "groups" and groups.count > 1 else None
    boundaries, nulls, stability = run_jobs(
        Job([partial(describe_boundaries, raw, scaled, labels, groups.labels, fit.seed)], itemgetter(0)),
        null_comparison(scaled, inertias, settings, fit.seed),
        segment_stability(scaled, labels, settings, fit.seed, searches),
    )
    return Evidence(nulls, stability, groups, boundaries, gradient(scaled, labels), labels)
