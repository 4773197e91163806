"""The candidate: a fresh fit on this extract, from the transform to matched ids, and how robust it is."""

from dataclasses import asdict

import dagster as dg

from ml.segmentation import robustness
from orchestration.defs.assets.gold import Events, gold_outputs, gold_outs, grain_checks, stored_out
from orchestration.defs.metadata import model_metadata
from orchestration.defs.resources import BuildOptions
from orchestration.segments import scenarios
from orchestration.segments.accounts import Accounts
from orchestration.segments.candidate import fit_candidate
from orchestration.segments.inputs import Baseline

TABLES = ("clustering_evaluation", "candidate_segments", "seed_stability", "sensitivity_analysis")


@dg.multi_asset(
    group_name="modelling",
    outs={"candidate_model": stored_out("K-means and mixtures at every k, and the chosen one."), **gold_outs(*TABLES)},
    check_specs=grain_checks(*TABLES),
)
def fit_the_candidate(
    context: dg.AssetExecutionContext, build: BuildOptions, accounts: Accounts, baseline: Baseline
) -> Events:
    settings = accounts.settings
    with build.workers(baseline.settings.resources):
        candidate = fit_candidate(accounts, baseline)
        fit = candidate.fit
        kmeans, mixture = fit.kmeans_by_k[fit.choice.k], fit.mixture_by_k[fit.choice.k]
        views = robustness.views(accounts.sample, scenarios.alternatives(accounts.sample, settings), fit, settings)
        tables = {
            "clustering_evaluation": fit.evaluation.assign(sample_size=len(fit.scaled_sample)),
            "candidate_segments": candidate.table(baseline.first_unused_id),
            "seed_stability": robustness.seed_stability(fit.scaled_sample, kmeans, mixture, settings),
            "sensitivity_analysis": robustness.sensitivity(views, kmeans, settings),
        }
    shown = model_metadata(candidate.model_id, str(accounts.as_of), asdict(fit.choice), candidate.names)
    yield dg.Output(candidate, "candidate_model", metadata=shown)
    yield from gold_outputs(context, **{name: t.assign(model_id=candidate.model_id) for name, t in tables.items()})
