"""The model that this run publishes with, and the tables that describe its space."""

from dataclasses import asdict

import dagster as dg

from ml.segmentation import components, preprocessing
from orchestration.defs.assets.gold import Events, gold_outputs, gold_outs, grain_checks, stored_out
from orchestration.defs.metadata import model_metadata
from orchestration.home.releases.models import model_files
from orchestration.segments.accounts import Accounts
from orchestration.segments.candidate import Candidate, model_to_publish
from orchestration.segments.inputs import Baseline
from orchestration.segments.scenarios import expanded_features

TABLES = ("feature_diagnostics", "feature_correlations", "pca_variance", "pca_loadings")


@dg.multi_asset(
    group_name="modelling",
    deps=[["gold", "feature_drift"]],
    outs={
        "segmentation_model": stored_out("The active model, or in a first release or a refit the candidate."),
        "saved_model": stored_out("That model as the files of the release's models/ folder."),
        **gold_outs(*TABLES),
    },
    check_specs=grain_checks(*TABLES),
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
