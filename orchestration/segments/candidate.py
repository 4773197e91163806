"""The refit that every run makes, and what it takes to publish with it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ml.evidence.groups import Groups, find_groups
from ml.monitoring.identity import inherit_ids
from ml.segmentation import profiles
from ml.segmentation.fit import Fit, fit_segments
from ml.segmentation.naming import name_segments
from orchestration.config import features, package
from orchestration.home.releases.models import NamedModel
from orchestration.segments.accounts import Accounts
from orchestration.segments.inputs import Baseline


@dataclass(frozen=True)
class Candidate:
    model_id: str
    training_digest: str
    fit: Fit
    groups: Groups
    """Of the sample. They depend on no model."""
    segment_ids: np.ndarray
    """The id of each of the fit's segments."""
    segments: pd.Series
    """Of every usable account."""
    name_keys: dict[int, str]
    names: dict[int, str]

    def table(self, first_unused_id: int) -> pd.DataFrame:
        table = profiles.statistics(self.segments.to_frame(), self.segments, medians=[], rates=[]).reset_index()
        table.insert(1, "segment_name", table.segment_id.map(self.names))
        return table.assign(inherits_id=table.segment_id < first_unused_id)


def fit_candidate(accounts: Accounts, baseline: Baseline) -> Candidate:
    """A fresh fit on this extract, whose segments inherit the ids and names of the published ones that they match."""
    settings, active, training = accounts.settings, baseline.active, accounts.training
    rows, active_k = accounts.usable[list(settings.features)], active.choice.k if active else None
    groups = find_groups(
        rows.loc[accounts.sample.index].astype(float), seed=settings.seed, min_share=settings.min_segment_share
    )
    fit = fit_segments(rows, settings, groups.labels, with_mixtures=True, active_k=active_k)
    published = _published_segments(accounts, baseline)
    ids = inherit_ids(fit.labels, fit.choice.k, [published], baseline.first_unused_id, settings.match_jaccard)
    segments = pd.Series(ids[fit.labels], index=fit.labels.index)
    rules, inherited = baseline.settings.names, active.name_keys if active else {}
    names = name_segments(training, segments[training.index], fit.centres(ids), rules, inherited, features.labels())
    return Candidate(*_identify(accounts, baseline, published), fit, groups, ids, segments, *names)


def model_to_publish(accounts: Accounts, baseline: Baseline, candidate: Candidate) -> NamedModel:
    """The active model; in a first release or a refit, the candidate."""
    settings, active, fit = baseline.settings, baseline.active, candidate.fit
    if active and not (baseline.refit and candidate.model_id != active.model.model_id):
        # Names and outlier settings apply at once, since they move no account.
        model = active.model.with_outlier_settings(settings.outliers)
        keys, names = name_segments(
            model.training, model.training_segments, model.centres, settings.names, active.name_keys, features.labels()
        )
        return replace(active, model=model, name_keys=keys, names=names)
    model = fit.freeze(
        candidate.model_id, candidate.segment_ids, accounts.training, settings.outliers, settings.model.seed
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


def definition_changes(active: dict[str, Any], today: dict[str, Any]) -> str:
    changes = [
        f"{key}: {_shown(active.get(key))} -> {_shown(value)}"
        for key, value in today.items()
        if active.get(key) != value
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
    return "unset" if value is None else ", ".join(value) if isinstance(value, list) else str(value)


def _hash(values: pd.DataFrame | pd.Series) -> int:
    return int(pd.util.hash_pandas_object(values.astype(float)).to_numpy().sum())
