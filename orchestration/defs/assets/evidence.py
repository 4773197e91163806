"""Are the published segments real? None of the answers blocks a release."""

import dagster as dg

from ml.evidence.gather import Sample, gather
from ml.evidence.nulls import frozen_inertias
from ml.evidence.verdict import verdict_table
from orchestration.defs.assets.gold import Events, gold_outputs, gold_outs, grain_checks, stored_out
from orchestration.defs.resources import BuildOptions
from orchestration.home.releases.models import NamedModel
from orchestration.segments.accounts import Accounts
from orchestration.segments.candidate import Candidate
from orchestration.segments.inputs import Baseline

TABLES = ("null_comparison", "segment_stability", "segment_boundaries", "segmentation_verdict")


@dg.multi_asset(
    group_name="evidence",
    outs={
        "evidence": stored_out("The null draws, the subsample refits and the search for valleys."),
        **gold_outs(*TABLES),
    },
    check_specs=grain_checks(*TABLES),
)
def gather_the_evidence(
    context: dg.AssetExecutionContext,
    build: BuildOptions,
    accounts: Accounts,
    baseline: Baseline,
    candidate_model: Candidate,
    segmentation_model: NamedModel,
) -> Events:
    named, settings, model_id = segmentation_model, baseline.settings, segmentation_model.model.model_id
    sample, inertias = Sample.of(named.model, accounts.sample), candidate_model.fit.inertias
    if model_id != candidate_model.model_id:  # The candidate's inertias are on its own scale.
        inertias = frozen_inertias(sample.scaled, sample.labels, list(inertias), settings.evidence, settings.model.seed)
    with build.workers(settings.resources):
        found = gather(sample, candidate_model.groups, inertias, settings.model, settings.evidence)
    remedy = 'method = "groups" under [model] and a promotion make them the segments'
    verdict = verdict_table(found, named.names, named.choice, named.definition["transform"], remedy)
    tables = dict(zip(TABLES, (found.nulls, found.stability, found.boundaries, verdict), strict=True))
    yield dg.Output(found, "evidence", metadata={"sample_size": len(sample.raw), **found.gradient._asdict()})
    yield from gold_outputs(context, **{name: table.assign(model_id=model_id) for name, table in tables.items()})
