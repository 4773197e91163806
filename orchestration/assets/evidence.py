"""Are the published segments real? None of the answers blocks a release."""

from dataclasses import dataclass
from functools import partial

import dagster as dg
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from ml import nulls, stability
from ml.gradient import gradient
from ml.groups import Groups, find_groups
from ml.parallel import single_threaded
from ml.preprocessing import scale
from ml.verdict import Evidence, verdict_table
from orchestration.assets.metadata import bars
from orchestration.assets.step import Finding, Result, step, warning
from orchestration.build import Build
from orchestration.releases.models import NamedModel
from orchestration.segments.accounts import Accounts
from orchestration.segments.candidate import Refit


@dataclass(frozen=True)
class Sample:
    """The accounts that the evidence rests on, in the published model's space."""

    raw: pd.DataFrame
    scaled: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, accounts: Accounts, named: NamedModel) -> "Sample":
        raw = accounts.sample[named.model.features].astype(float)
        return cls(raw, scale(named.model.preprocessing, raw), named.model.assign(raw).segment_id.to_numpy())


@step("evidence", fits=True)
def null_comparison(
    build: Build,
    accounts: Accounts,
    segmentation_model: NamedModel,
    preprocessing: Refit,
    kmeans_sweep: dict[int, KMeans],
) -> Result:
    sample, model, settings = Sample.of(accounts, segmentation_model), segmentation_model.model, build.settings
    inertias = {k: fit.inertia_ for k, fit in kmeans_sweep.items()}
    if model.model_id != preprocessing.model_id:
        inertias = nulls.frozen_inertias(
            sample.scaled, sample.labels, list(inertias), settings.evidence, settings.model.seed
        )
    table = nulls.null_comparison(sample.scaled, inertias, settings.evidence, settings.model.seed)
    at_k = table[table.k == len(set(sample.labels))].set_index("null_model").gap
    return Result(table.assign(model_id=model.model_id), figures={"gap_at_the_published_k": bars(at_k)})


@warning
def segments_are_stable(build: Build, table: pd.DataFrame, segmentation_model: NamedModel) -> Finding:
    """Every segment comes back when K-means is refitted on subsamples."""
    unstable = table[table.stability == "unstable"]
    found = ", ".join(
        f"{segmentation_model.names[row.segment_id]} at {row.jaccard:.2f}" for row in unstable.itertuples()
    )
    expected = f"stable segments (Jaccard of {build.settings.evidence.stable_jaccard} or more)"
    return Finding(unstable.empty, expected, found or f"a lowest of {table.jaccard.min():.2f}")


@step("evidence", checks=[segments_are_stable], fits=True)
def segment_stability(build: Build, accounts: Accounts, segmentation_model: NamedModel) -> Result:
    sample = Sample.of(accounts, segmentation_model)
    table = stability.segment_stability(
        sample.scaled, sample.labels, build.settings.evidence, build.settings.model.seed
    )
    chart = bars(table.set_index("segment_id").jaccard.rename(index=segmentation_model.names))
    return Result(table.assign(model_id=segmentation_model.model.model_id), figures={"jaccard": chart})


@step("evidence")
def segment_boundaries(build: Build, accounts: Accounts, segmentation_model: NamedModel) -> Result:
    sample, settings = Sample.of(accounts, segmentation_model), build.settings.model
    groups = single_threaded(
        partial(
            find_groups,
            sample.raw,
            sample.scaled,
            sample.labels,
            seed=settings.seed,
            min_share=settings.min_segment_share,
        )
    )
    figures = {"distinct_groups": groups.count, **groups.boundaries.boundary_kind.value_counts().to_dict()}
    return Result(groups.boundaries.assign(model_id=segmentation_model.model.model_id), groups, figures)


@warning
def segments_are_distinct(table: pd.DataFrame) -> Finding:
    """Valleys part all segments. Any other verdict is a result too, and is published."""
    return Finding(
        (table.verdict == "distinct").all(), "the verdict distinct", table.verdict.iloc[0], table.explanation.iloc[0]
    )


@step("evidence", checks=[segments_are_distinct])
def segmentation_verdict(
    accounts: Accounts,
    segmentation_model: NamedModel,
    null_comparison: pd.DataFrame,
    segment_stability: pd.DataFrame,
    segment_boundaries: Groups,
) -> Result:
    named, sample = segmentation_model, Sample.of(accounts, segmentation_model)
    evidence = Evidence(null_comparison, segment_stability, segment_boundaries, gradient(sample.scaled, sample.labels))
    table = verdict_table(evidence, named.names, named.choice, named.definition["transform"])
    figures = {"verdict": evidence.verdict, "explanation": dg.MetadataValue.text(table.explanation[0])}
    return Result(table.assign(model_id=named.model.model_id), evidence, figures)
