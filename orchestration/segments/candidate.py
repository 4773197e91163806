"""The refit that every run makes, and what it takes to publish with it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from ml.monitoring.identity import inherit_ids
from ml.outliers.signals import fit_outliers
from ml.segmentation import profiles
from ml.segmentation.components import fit_pca
from ml.segmentation.fit import Fit, fit_segments
from ml.segmentation.model import Model, kmeans_at
from ml.segmentation.naming import match_rules
from ml.segmentation.preprocessing import scale
from ml.settings import NameRule
from orchestration.config import features, package
from orchestration.config.settings import Settings
from orchestration.home.releases.models import NamedModel
from orchestration.segments.accounts import Accounts
from orchestration.segments.inputs import Baseline


@dataclass(frozen=True)
class Candidate:
    model_id: str
    training_digest: str
    fit: Fit
    pca: PCA
    kmeans: KMeans
    """The fit's centres, in the order of `segment_ids`."""
    segment_ids: np.ndarray
    segments: pd.Series
    """Of every usable account."""
    name_keys: dict[int, str]
    names: dict[int, str]


def fit_candidate(accounts: Accounts, baseline: Baseline) -> Candidate:
    """A fresh fit on this extract, whose segments inherit the ids and names of the published ones that they match."""
    settings, active, names = accounts.settings, baseline.active, list(accounts.settings.features)
    fit = fit_segments(
        accounts.usable[names], settings, with_mixtures=True, active_k=active.choice.k if active else None
    )
    published = _published_segments(accounts, baseline)
    ids = inherit_ids(fit.labels, fit.choice.k, published, baseline.first_unused_id, settings.match_jaccard)
    segments = pd.Series(ids[fit.labels], index=fit.labels.index)
    centres = pd.DataFrame(fit.kmeans.cluster_centers_, index=ids, columns=names).sort_index()
    training, inherited = accounts.training, active.name_keys if active else {}
    return Candidate(
        *_identify(accounts, baseline, published),
        fit,
        fit_pca(scale(fit.preprocessing, training)),
        kmeans_at(centres.to_numpy()),
        centres.index.to_numpy(),
        segments,
        *name_segments(training, segments[training.index], centres, baseline.settings.names, inherited),
    )


def candidate_table(candidate: Candidate, first_unused_id: int) -> pd.DataFrame:
    ids = candidate.segment_ids
    sizes = candidate.segments.value_counts().reindex(ids, fill_value=0).to_numpy()
    return pd.DataFrame(
        {
            "segment_id": ids,
            "segment_name": [candidate.names[segment] for segment in ids],
            "population_size": sizes,
            "population_share": sizes / sizes.sum(),
            "inherits_id": ids < first_unused_id,
        }
    )


def model_to_publish(accounts: Accounts, baseline: Baseline, candidate: Candidate) -> NamedModel:
    """The active model; in a first release or a refit, the candidate."""
    settings, active, fit = baseline.settings, baseline.active, candidate.fit
    if active and not (baseline.refit and candidate.model_id != active.model.model_id):
        return _with_todays_settings(active, settings)
    raw, gmm = accounts.training[list(settings.model.features)].astype(float), fit.mixture_by_k[fit.choice.k]
    scaled = scale(fit.preprocessing, raw)
    model = Model(
        model_id=candidate.model_id,
        preprocessing=fit.preprocessing,
        pca=candidate.pca,
        kmeans=candidate.kmeans,
        gmm=gmm,
        outliers=fit_outliers(raw, scaled, candidate.kmeans, gmm, settings.outliers, settings.model.seed),
        segment_ids=candidate.segment_ids,
        training=accounts.training,
    )
    definition, digest = settings.model.definition, candidate.training_digest
    return NamedModel(model, definition, digest, fit.choice, str(accounts.as_of), candidate.name_keys, candidate.names)


def _published_segments(accounts: Accounts, baseline: Baseline) -> pd.Series:
    if not (baseline.release and baseline.active):
        return pd.Series(dtype="Int64")
    if baseline.refit:
        return baseline.release.table("customer_segments").set_index("account_id").segment_id
    # What this run is about to publish, so that a promotion later gives exactly this candidate.
    return baseline.active.model.assign(accounts.usable).segment_id


def _identify(accounts: Accounts, baseline: Baseline, published: pd.Series) -> tuple[str, str]:
    """The candidate's id and training digest. A refit on the active model's own data and settings is that model."""
    fitting = accounts.settings.model_dump(exclude={"tsne", "tsne_perplexity", "stability_seeds", "stability_starts"})
    digest = package.digest(_hash(accounts.usable[list(accounts.settings.features)]), fitting)
    if baseline.active and baseline.active.training_digest == digest:
        return baseline.active.model.model_id, digest
    return package.digest(digest, _hash(published.dropna()), baseline.first_unused_id)[:10], digest


def name_segments(
    training: pd.DataFrame,
    segments: pd.Series,
    centres: pd.DataFrame,
    rules: Mapping[str, NameRule],
    inherited: Mapping[int, str],
) -> tuple[dict[int, str], dict[int, str]]:
    """The key of each rule-given name, and every segment's name. From the training data, so that they stay put."""
    keys = match_rules(*naming_statistics(training, segments, rules), rules, inherited)
    return keys, profiles.descriptive_names(centres, features.labels()) | {
        s: rules[key].name for s, key in keys.items()
    }


def naming_statistics(
    frame: pd.DataFrame, segments: pd.Series, rules: Mapping[str, NameRule]
) -> tuple[pd.DataFrame, pd.Series]:
    wanted = {statistic for rule in rules.values() for statistic in rule.statistics}
    medians, rates = (
        sorted(name.removeprefix(kind) for name in wanted if name.startswith(kind)) for kind in ("median_", "rate_")
    )
    frame = frame.reindex(columns=list({*medians, *rates}))  # A model's training data lacks features added since.
    return profiles.statistics(frame, segments, medians, rates), profiles.portfolio(frame, medians, rates)


def _with_todays_settings(active: NamedModel, settings: Settings) -> NamedModel:
    """Names and outlier settings apply at once; they move no account."""
    model, forest = active.model, active.model.outliers.forest
    if (forest.contamination, forest.n_estimators) != (settings.outliers.share, settings.outliers.trees):
        raw = model.training[model.features].astype(float)
        scaled = scale(model.preprocessing, raw)
        model = replace(
            model, outliers=fit_outliers(raw, scaled, model.kmeans, model.gmm, settings.outliers, forest.random_state)
        )
    keys, names = name_segments(
        model.training, model.training_segments, model.centres, settings.names, active.name_keys
    )
    return replace(active, model=model, name_keys=keys, names=names)


def definition_changes(active: dict[str, Any], today: dict[str, Any]) -> str:
    changes = [
        f"{key}: {_shown(active[key])} -> {_shown(value)}" for key, value in today.items() if active[key] != value
    ]
    if not changes:
        return ""
    return "\n".join(
        [
            "The [model] settings differ from those of the active model:",
            *(f"  {change}" for change in changes),
            "Run with refit: true in the launchpad to publish a new model, or change them back.",
        ]
    )


def _shown(value: object) -> str:
    return "not pinned" if value is None else ", ".join(value) if isinstance(value, list) else str(value)


def _hash(values: pd.DataFrame | pd.Series) -> int:
    return int(pd.util.hash_pandas_object(values.astype(float)).to_numpy().sum())
