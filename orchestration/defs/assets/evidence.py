"""Are the published segments real? None of the answers blocks a release."""

import pandas as pd
from sklearn.cluster import KMeans

from ml.evidence.gather import Evidence, Sample, gather
from ml.evidence.nulls import frozen_inertias
from ml.evidence.verdict import verdict_table
from ml.segmentation.preprocessing import scale
from orchestration.build import Build
from orchestration.defs.assets.metadata import bars
from orchestration.defs.assets.step import Finding, Result, step, warning
from orchestration.home.releases.models import NamedModel
from orchestration.segments.accounts import Accounts
from orchestration.segments.candidate import Refit


def evidence_sample(accounts: Accounts, named: NamedModel) -> Sample:
    raw = accounts.sample[named.model.features].astype(float)
    return Sample(raw, scale(named.model.preprocessing, raw), named.model.assign(raw).segment_id.to_numpy())


@step("evidence", fits=True)
def evidence(
    build: Build,
    accounts: Accounts,
    segmentation_model: NamedModel,
    preprocessing: Refit,
    kmeans_sweep: dict[int, KMeans],
) -> Result:
    """The null draws, the subsample refits and the search for valleys, which share the workers."""
    sample, settings = evidence_sample(accounts, segmentation_model), build.settings
    inertias = {k: fit.inertia_ for k, fit in kmeans_sweep.items()}
    if segmentation_model.model.model_id != preprocessing.model_id:
        inertias = frozen_inertias(sample.scaled, sample.labels, list(inertias), settings.evidence, settings.model.seed)
    found = gather(sample, inertias, settings.model, settings.evidence)
    return Result(found.standing().reset_index(), found, {"sample_size": len(sample.raw), **found.gradient._asdict()})


@step("evidence")
def null_comparison(evidence: Evidence, segmentation_model: NamedModel) -> Result:
    table = evidence.nulls.assign(model_id=segmentation_model.model.model_id)
    at_k = table[table.k == len(evidence.stability)].set_index("null_model").gap
    return Result(table, figures={"gap_at_the_published_k": bars(at_k)})


@warning
def segments_are_stable(build: Build, table: pd.DataFrame, segmentation_model: NamedModel) -> Finding:
    """Every segment comes back when K-means is refitted on subsamples."""
    unstable = table[table.stability == "unstable"]
    found = ", ".join(
        f"{segmentation_model.names[row.segment_id]} at {row.jaccard:.2f}" for row in unstable.itertuples()
    )
    expected = f"stable segments (Jaccard of {build.settings.evidence.stable_jaccard} or more)"
    return Finding(unstable.empty, expected, found or f"a lowest of {table.jaccard.min():.2f}")


@step("evidence", checks=[segments_are_stable])
def segment_stability(evidence: Evidence, segmentation_model: NamedModel) -> Result:
    table = evidence.stability.assign(model_id=segmentation_model.model.model_id)
    return Result(
        table, figures={"jaccard": bars(table.set_index("segment_id").jaccard.rename(segmentation_model.names))}
    )


@step("evidence")
def segment_boundaries(evidence: Evidence, segmentation_model: NamedModel) -> Result:
    table = evidence.groups.boundaries.assign(model_id=segmentation_model.model.model_id)
    return Result(
        table, figures={"distinct_groups": evidence.groups.count, **table.boundary_kind.value_counts().to_dict()}
    )


@warning
def segments_are_distinct(table: pd.DataFrame) -> Finding:
    """Valleys part all segments. Any other verdict is a result too, and is published."""
    return Finding(
        (table.verdict == "distinct").all(), "the verdict distinct", table.verdict.iloc[0], table.explanation.iloc[0]
    )


@step("evidence", checks=[segments_are_distinct])
def segmentation_verdict(evidence: Evidence, segmentation_model: NamedModel) -> Result:
    named = segmentation_model
    table = verdict_table(evidence, named.names, named.choice, named.definition["transform"])
    figures = {"verdict": evidence.verdict, "explanation": table.explanation[0]}
    return Result(table.assign(model_id=named.model.model_id), figures=figures)
