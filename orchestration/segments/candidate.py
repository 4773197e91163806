"""The refit that every run makes, and what it takes to publish with it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.pipeline import Pipeline

from ml.monitoring.identity import inherit_ids
from ml.outliers.signals import fit_outliers
from ml.segmentation import profiles
from ml.segmentation.model import final_centres, kmeans_at
from ml.segmentation.naming import match_rules
from ml.segmentation.preprocessing import scale
from ml.settings import NameRule
from orchestration.config import features, package
from orchestration.config.settings import Settings
from orchestration.home.releases.models import NamedModel
from orchestration.segments.accounts import Accounts


@dataclass(frozen=True)
class Predecessor:
    """What the candidate's segments inherit their ids and names from."""

    segments: pd.Series
    name_keys: dict[int, str]
    first_unused_id: int


@dataclass(frozen=True)
class Refit:
    """The start of a candidate: its identity, which is known before any fit, and its space."""

    model_id: str
    fingerprint: str
    pipeline: Pipeline
    scaled: np.ndarray
    """The sample that the sweeps use."""
    predecessor: Predecessor


@dataclass(frozen=True)
class Candidate:
    kmeans: KMeans
    segment_ids: np.ndarray
    segments: pd.Series
    """Of every usable account."""
    name_keys: dict[int, str]
    names: dict[int, str]


def identify(accounts: Accounts, active: NamedModel | None, predecessor: Predecessor) -> tuple[str, str]:
    """The candidate's id and fingerprint. A refit on the active model's own data and settings is that model."""
    fitting = accounts.settings.model_dump(exclude={"tsne", "tsne_perplexity", "stability_seeds", "stability_starts"})
    fingerprint = package.digest(_hash(accounts.usable[list(accounts.settings.features)]), fitting)
    if active and active.fingerprint == fingerprint:
        return active.model.model_id, fingerprint
    return package.digest(fingerprint, _hash(predecessor.segments.dropna()), predecessor.first_unused_id)[
        :10
    ], fingerprint


def fit_candidate(accounts: Accounts, refit: Refit, sampled: KMeans, settings: Settings) -> Candidate:
    before = refit.predecessor
    kmeans = final_centres(sampled, scale(refit.pipeline, accounts.training))
    labels = pd.Series(kmeans.predict(scale(refit.pipeline, accounts.usable)), index=accounts.usable.index)
    ids = inherit_ids(labels, kmeans.n_clusters, before.segments, before.first_unused_id, settings.model.match_jaccard)
    segments = pd.Series(ids[labels], index=labels.index)
    centres = pd.DataFrame(kmeans.cluster_centers_, index=ids, columns=list(settings.model.features)).sort_index()
    training = accounts.training
    keys, names = name_segments(training, segments[training.index], centres, settings.names, before.name_keys)
    return Candidate(kmeans_at(centres.to_numpy()), centres.index.to_numpy(), segments, keys, names)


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
    medians, rates = ([name for name in features.catalogue() if kind + name in wanted] for kind in ("median_", "rate_"))
    frame = frame.reindex(columns=list({*medians, *rates}))  # A model's training data lacks features added since.
    return profiles.statistics(frame, segments, medians, rates), profiles.portfolio(frame, medians, rates)


def with_todays_settings(active: NamedModel, settings: Settings) -> NamedModel:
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


def definition_changes(active: dict[str, Any], today: dict[str, Any]) -> str | None:
    changes = [
        f"{key}: {_shown(active[key])} -> {_shown(value)}" for key, value in today.items() if active[key] != value
    ]
    if not changes:
        return None
    return "\n".join(
        [
            "The [model] settings differ from those of the active model:",
            *(f"  {change}" for change in changes),
            "Run with --refit (refit: true in the launchpad) to publish a new model, or change them back.",
        ]
    )


def _shown(value: object) -> str:
    return "not pinned" if value is None else ", ".join(value) if isinstance(value, list) else str(value)


def _hash(values: pd.DataFrame | pd.Series) -> int:
    return int(pd.util.hash_pandas_object(values.astype(float)).to_numpy().sum())
