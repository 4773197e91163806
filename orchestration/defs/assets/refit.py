"""The candidate: a fresh fit on this extract, from the transform to matched ids, and how robust it is."""

import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from ml.segmentation import components, robustness, sweep
from ml.segmentation.preprocessing import feature_diagnostics, fit_preprocessing, scale
from orchestration.build import Build
from orchestration.defs.assets.metadata import bars
from orchestration.defs.assets.step import Finding, Result, blocking, step, warning
from orchestration.home.releases.models import first_unused_id
from orchestration.segments import scenarios
from orchestration.segments.accounts import Accounts
from orchestration.segments.candidate import Predecessor, Refit, fit_candidate, identify


@warning
def every_feature_varies(table: pd.DataFrame) -> Finding:
    """No model feature is constant."""
    constant = ", ".join(table.feature[table.is_constant])
    return Finding(not constant, "model features that vary", f"constant: {constant or 'none'}", "It carries no weight.")


@step("modelling", checks=[every_feature_varies])
def preprocessing(build: Build, accounts: Accounts) -> Result:
    """Yeo-Johnson and standardising, fitted on this extract."""
    settings = build.settings.model
    pipeline = fit_preprocessing(accounts.training[list(settings.features)], settings.transform)
    before = _predecessor(build, accounts)
    refit = Refit(*identify(accounts, build.active, before), pipeline, scale(pipeline, accounts.sample), before)
    figures = {
        "candidate_model_id": refit.model_id,
        "training_rows": len(accounts.training),
        "sample_rows": len(refit.scaled),
    }
    return Result(feature_diagnostics(pipeline, accounts.training), refit, figures)


@step("modelling")
def pca(build: Build, accounts: Accounts, preprocessing: Refit) -> Result:
    """Principal components of this extract: for reading and plotting, not for clustering."""
    fitted = components.fit_pca(scale(preprocessing.pipeline, accounts.training))
    table = components.pca_variance(fitted, build.settings.model.variance_share)
    chart = bars(table.set_index("component").explained_variance_ratio)
    return Result(table, fitted, {"leading_components": int(table.is_leading.sum()), "variance": chart})


@step("modelling", fits=True)
def kmeans_sweep(build: Build, preprocessing: Refit) -> Result:
    """K-means at every k of the range."""
    fits = sweep.kmeans_sweep(preprocessing.scaled, build.settings.model)
    table = pd.DataFrame({"k": list(fits), "inertia": [fit.inertia_ for fit in fits.values()]})
    return Result(table, fits, {"elbow": bars(table.set_index("k").inertia, 0)})


@step("modelling", fits=True)
def gmm_sweep(build: Build, preprocessing: Refit) -> Result:
    """A Gaussian mixture at every k of the range."""
    fits = sweep.gmm_sweep(preprocessing.scaled, build.settings.model)
    table = pd.DataFrame(
        [{"k": k, "bic": fit.bic(preprocessing.scaled), "converged": fit.converged_} for k, fit in fits.items()]
    )
    return Result(table, fits, {"best_bic_k": int(table.k[table.bic.idxmin()])})


@blocking
def one_solution_is_selected(table: pd.DataFrame) -> Finding:
    """Exactly one row is the selected solution."""
    count = int(table.is_selected_solution.sum())
    return Finding(count == 1, "one selected solution", str(count))


@step("modelling", checks=[one_solution_is_selected])
def clustering_evaluation(
    build: Build, preprocessing: Refit, kmeans_sweep: dict[int, KMeans], gmm_sweep: dict[int, GaussianMixture]
) -> Result:
    table = sweep.evaluate(preprocessing.scaled, kmeans_sweep, gmm_sweep)
    choice = sweep.choose_k(table, build.settings.model, build.active.choice.k if build.active else None)
    table = sweep.mark_choice(table, choice).assign(
        sample_size=len(preprocessing.scaled), model_id=preprocessing.model_id
    )
    chart = bars(table[table.algorithm == "K-means"].set_index("k").silhouette)
    return Result(table, choice, {"selected_k": choice.k, "why": choice.note, "silhouettes": chart})


@step("modelling")
def candidate_segments(
    build: Build,
    accounts: Accounts,
    preprocessing: Refit,
    kmeans_sweep: dict[int, KMeans],
    clustering_evaluation: sweep.Choice,
) -> Result:
    candidate = fit_candidate(accounts, preprocessing, kmeans_sweep[clustering_evaluation.k], build.settings)
    sizes = candidate.segments.value_counts().reindex(candidate.segment_ids, fill_value=0).to_numpy()
    table = pd.DataFrame(
        {
            "segment_id": candidate.segment_ids,
            "segment_name": [candidate.names[segment] for segment in candidate.segment_ids],
            "population_size": sizes,
            "population_share": sizes / sizes.sum(),
            "inherits_id": candidate.segment_ids < preprocessing.predecessor.first_unused_id,
            "model_id": preprocessing.model_id,
        }
    )
    return Result(table, candidate, {"inherited_ids": int(table.inherits_id.sum())})


@step("modelling", fits=True)
def seed_stability(
    build: Build,
    preprocessing: Refit,
    kmeans_sweep: dict[int, KMeans],
    gmm_sweep: dict[int, GaussianMixture],
    clustering_evaluation: sweep.Choice,
) -> Result:
    k = clustering_evaluation.k
    table = robustness.seed_stability(preprocessing.scaled, kmeans_sweep[k], gmm_sweep[k], build.settings.model)
    lowest = {f"lowest_ari_{name}": float(ari) for name, ari in table.groupby("algorithm").ari.min().items()}
    return Result(table.assign(model_id=preprocessing.model_id), figures=lowest)


@step("modelling", fits=True)
def sensitivity_analysis(
    build: Build,
    accounts: Accounts,
    preprocessing: Refit,
    pca: PCA,
    kmeans_sweep: dict[int, KMeans],
    clustering_evaluation: sweep.Choice,
) -> Result:
    settings = build.settings.model
    views = scenarios.views(accounts.sample, preprocessing.scaled, pca, settings)
    table = robustness.sensitivity(views, kmeans_sweep[clustering_evaluation.k], settings)
    return Result(
        table.assign(model_id=preprocessing.model_id), figures={"agreement": bars(table.set_index("scenario").ari)}
    )


def _predecessor(build: Build, accounts: Accounts) -> Predecessor:
    unused = first_unused_id(build.home)
    if not (build.current and build.active):
        return Predecessor(pd.Series(dtype="Int64"), {}, unused)
    if build.refit:
        published = build.current.table("customer_segments").set_index("account_id")
    else:
        # What this run is about to publish, so that a promotion later gives exactly this candidate.
        published = build.active.model.assign(accounts.usable)
    return Predecessor(published.segment_id, build.active.name_keys, unused)
