"""The candidate, which every run fits afresh, and the model that the run publishes with."""

from dataclasses import asdict

import dagster as dg

from ml.segmentation import components, preprocessing, robustness
from orchestration.defs.assets.gold import Events, gold_outputs, gold_outs, grain_checks, stored_out
from orchestration.defs.metadata import model_metadata
from orchestration.defs.resources import BuildOptions
from orchestration.home.releases.models import model_files
from orchestration.segments import scenarios
from orchestration.segments.accounts import Accounts
from orchestration.segments.candidate import Candidate, fit_candidate, model_to_publish
from orchestration.segments.inputs import Baseline
from orchestration.segments.scenarios import expanded_features

OF_THE_CANDIDATE = ("clustering_evaluation", "candidate_segments", "seed_stability", "sensitivity_analysis")
OF_THE_MODEL = ("feature_diagnostics", "feature_correlations", "pca_variance", "pca_loadings")


@dg.multi_asset(
    group_name="modelling",
    outs={
        "candidate_model": stored_out("K-means and mixtures at every k, and the chosen one."),
        **gold_outs(*OF_THE_CANDIDATE),
    },
    check_specs=grain_checks(*OF_THE_CANDIDATE),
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


@dg.multi_asset(
    group_name="modelling",
    deps=[["gold", "feature_drift"]],
    outs={
        "segmentation_model": stored_out("The active model, or in a first release or a refit the candidate."),
        "saved_model": stored_out("That model as the files of the release's models/ folder."),
        **gold_outs(*OF_THE_MODEL),
    },
    check_specs=grain_checks(*OF_THE_MODEL),
)
def choose_the_model(
    context: dg.AssetExecutionContext, accounts: Accounts, baseline: Baseline, candidate_model: Candidate
) -> Events:
    named = model_to_publish(accounts, baseline, candidate_model)
    model, training, id_ = named.model, accounts.training, named.model.model_id
    shown = model_metadata(id_, named.trained_as_of, asdict(named.choice), named.names)
    yield dg.Output(named, "segmentation_model", metadata=shown)
    yield dg.Output(model_files(named), "saved_model")
    yield from gold_outputs(
        context,
        feature_diagnostics=preprocessing.feature_diagnostics(model.preprocessing, accounts.usable).assign(
            model_id=id_
        ),
        feature_correlations=preprocessing.feature_correlations(
            training[expanded_features(training, accounts.settings)]
        ),
        pca_variance=components.pca_variance(model.pca, accounts.settings.variance_share).assign(model_id=id_),
        pca_loadings=components.pca_loadings(model.pca, model.features).assign(model_id=id_),
    )
