"""The model that this run publishes with, and the tables that describe its space."""

from dataclasses import asdict

import pandas as pd
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from ml.monitoring import drift
from ml.outliers.signals import fit_outliers
from ml.segmentation import components
from ml.segmentation import preprocessing as space
from ml.segmentation.model import Model
from ml.segmentation.sweep import Choice
from orchestration.build import Build
from orchestration.defs.assets.metadata import bars
from orchestration.defs.assets.step import Finding, Result, blocking, step, warning
from orchestration.home.releases.models import NamedModel, model_files
from orchestration.segments.accounts import Accounts, comparable
from orchestration.segments.candidate import Candidate, Refit, with_todays_settings
from orchestration.segments.scenarios import expanded_features


@blocking
def drift_is_tolerable(build: Build, accounts: Accounts, table: pd.DataFrame) -> Finding:
    """No feature has drifted so far that the active model no longer describes it, unless this run refits."""
    advice = "Check the extract's units and codes. If the change is real, publish a new model with --refit."
    if build.current and accounts.as_of < build.current.as_of:
        advice = "The active model does not describe this older extract. To add it anyway, raise block under [drift]."
    finding = _drift_finding(table[table.status == "block"], build.settings.drift.block, advice)
    return Finding(finding.passed or build.refit, finding.expected, finding.actual, advice)


@warning
def features_are_steady(build: Build, table: pd.DataFrame) -> Finding:
    """No feature has drifted noticeably from the active model's training data."""
    advice = "The model has been refitted." if build.refit else "Consider `berka promote`."
    return _drift_finding(table[table.status != "ok"], build.settings.drift.warn, advice)


def _drift_finding(drifting: pd.DataFrame, limit: float, advice: str) -> Finding:
    found = ", ".join(
        f"{row.feature} (index {row.psi:.2f}, median {row.training_median:,.6g} -> {row.current_median:,.6g})"
        for row in drifting.itertuples()
    )
    return Finding(not found, f"a stability index of at most {limit:g}", f"drift in {found or 'no feature'}", advice)


@step("modelling", checks=[drift_is_tolerable, features_are_steady])
def feature_drift(build: Build, accounts: Accounts) -> Result:
    active = build.active.model if build.active else None
    # With no model yet, the table is empty but has its usual columns.
    training, names = (
        (active.training, active.features) if active else (accounts.training, list(accounts.settings.features))
    )
    names = [name for name in names if name in accounts.features]
    cohort, then, now = comparable(training, accounts.usable.dropna(subset=names), accounts.settings.min_rows)
    table = drift.feature_drift(then[names], now[names], build.settings.drift)
    table = table.assign(cohort=cohort, model_id=active.model_id if active else "")
    return Result(table, figures={"drift": bars(table.set_index("feature").psi)}) if active else Result(table.head(0))


@step("modelling", after=["feature_drift"])
def segmentation_model(
    build: Build,
    accounts: Accounts,
    preprocessing: Refit,
    pca: PCA,
    gmm_sweep: dict[int, GaussianMixture],
    clustering_evaluation: Choice,
    candidate_segments: Candidate,
) -> Result:
    """The model to publish with: the active one, or in a first release or a refit the candidate."""
    settings, candidate = build.settings, candidate_segments
    if build.active and not (build.refit and preprocessing.model_id != build.active.model.model_id):
        named = with_todays_settings(build.active, settings)
    else:
        raw, gmm = accounts.training[list(settings.model.features)].astype(float), gmm_sweep[clustering_evaluation.k]
        scaled = space.scale(preprocessing.pipeline, raw)
        outliers = fit_outliers(raw, scaled, candidate.kmeans, gmm, settings.outliers, settings.model.seed)
        model = Model(
            preprocessing.model_id,
            preprocessing.pipeline,
            pca,
            candidate.kmeans,
            gmm,
            outliers,
            candidate.segment_ids,
            accounts.training,
        )
        named = NamedModel(
            model,
            settings.model.definition,
            preprocessing.fingerprint,
            clustering_evaluation,
            str(accounts.as_of),
            candidate.name_keys,
            candidate.names,
        )
    figures = {"model_id": named.model.model_id, "fitted_on": named.trained_as_of, **asdict(named.choice)}
    return Result(named.model.centres.rename(index=named.names).reset_index(names="segment"), named, figures)


@step("modelling")
def saved_model(segmentation_model: NamedModel) -> Result:
    """The files of the release's models/ folder."""
    files = model_files(segmentation_model)
    return Result(pd.DataFrame({"file": list(files), "bytes": [len(content) for content in files.values()]}), files)


@step("modelling")
def feature_diagnostics(accounts: Accounts, segmentation_model: NamedModel) -> Result:
    model = segmentation_model.model
    return Result(space.feature_diagnostics(model.preprocessing, accounts.usable).assign(model_id=model.model_id))


@step("modelling")
def feature_correlations(accounts: Accounts) -> Result:
    training = accounts.training
    return Result(space.feature_correlations(training[expanded_features(training, accounts.settings)]))


@step("modelling")
def pca_variance(build: Build, segmentation_model: NamedModel) -> Result:
    model = segmentation_model.model
    return Result(
        components.pca_variance(model.pca, build.settings.model.variance_share).assign(model_id=model.model_id)
    )


@step("modelling")
def pca_loadings(segmentation_model: NamedModel) -> Result:
    model = segmentation_model.model
    return Result(components.pca_loadings(model.pca, model.features).assign(model_id=model.model_id))
