"""The last assets: what the release says about itself, its report, and the release."""

from typing import Any

import dagster as dg
import pandas as pd

from ml.segmentation import components
from ml.segmentation.sweep import Choice
from orchestration.build import Build
from orchestration.config import features
from orchestration.config.descriptions import gold_tables
from orchestration.defs.assets.evidence import evidence_sample
from orchestration.defs.assets.inputs import comparison
from orchestration.defs.assets.step import Result, step
from orchestration.errors import HomeError
from orchestration.home.releases.models import NamedModel
from orchestration.home.releases.release import Release
from orchestration.home.releases.switch import switch_to
from orchestration.home.releases.write import write_release
from orchestration.report import Subject, render
from orchestration.segments import changes
from orchestration.segments.accounts import Accounts
from orchestration.segments.candidate import Candidate, Refit

TABLES = [name for name in gold_tables() if name not in features.gold_models()]


@step("publishing")
def release_info(
    build: Build,
    accounts: Accounts,
    segmentation_model: NamedModel,
    preprocessing: Refit,
    clustering_evaluation: Choice,
    candidate_segments: Candidate,
    customer_segments: pd.DataFrame,
    segment_profiles: pd.DataFrame,
    feature_drift: pd.DataFrame,
) -> Result:
    model_id, published = (
        segmentation_model.model.model_id,
        customer_segments.set_index("account_id").segment_id.dropna(),
    )
    agreement = float((candidate_segments.segments == published).mean())
    advised, advice = False, "The model was fitted on this extract, so there is no other candidate."
    if model_id != preprocessing.model_id:
        advised, advice = changes.promotion_advice(
            feature_drift, segment_profiles, build.settings.model.min_segment_share, agreement
        )
    row = {
        "extract": build.key,
        "as_of_date": accounts.as_of,
        "is_synthetic": accounts.is_synthetic or bool(build.current and build.current.is_synthetic),
        "accounts": len(accounts.features),
        "segmented_accounts": len(published),
        "transactions": int(accounts.features.transaction_count.sum()),
        "model_id": model_id,
        "model_as_of_date": pd.Timestamp(segmentation_model.trained_as_of).date(),
        "candidate_model_id": preprocessing.model_id,
        "candidate_k_explanation": clustering_evaluation.note,
        "candidate_agreement": agreement,
        "promotion_advised": advised,
        "promotion_advice": advice,
    }
    return Result(pd.DataFrame([row]), figures={"advice": advice})


@step("publishing", after=TABLES)
def report(build: Build, accounts: Accounts, segmentation_model: NamedModel) -> Result:
    """One offline HTML page, from the verdict down to the features. It carries no account ids."""
    sample, model, settings = (
        evidence_sample(accounts, segmentation_model),
        segmentation_model.model,
        build.settings.model,
    )
    subject = Subject(
        title="Account segments",
        noun="accounts",
        tables={name: build.load(name).table for name in TABLES},
        sample=sample,
        centres=model.centres,
        plane=components.plane(model.pca, sample.scaled),
        tsne=components.tsne(sample.scaled, settings) if settings.tsne else None,
        features=features.catalogue(),
        evidence=build.settings.evidence,
        drift=build.settings.drift,
    )
    page = render(subject).encode()
    return Result(value=page, figures={"megabytes": round(len(page) / 1e6, 1)})


@step("publishing")
def release(
    build: Build, accounts: Accounts, segmentation_model: NamedModel, saved_model: dict[str, bytes], report: bytes
) -> Result:
    """An immutable folder of gold tables, models and the report, made current by switching one link."""
    _require_same_inputs(build)
    made = {"identity": build.fingerprint.digest, "model_id": segmentation_model.model.model_id}
    current, day = build.current, str(accounts.as_of)
    if current and build.fingerprint.is_published_in(current, made["model_id"]):
        build.record("published", current.id)
        return _result(build, current, "unchanged")

    is_older = current is not None and accounts.as_of < current.as_of
    if current and is_older:
        tables, files, manifest = _with_longer_history(current, build.load("segment_history").table)
    else:
        tables = {"customer_behavior_features": accounts.features.reset_index(), "account_context": accounts.context}
        tables |= {name: build.load(name).table for name in TABLES}
        files = {f"models/{name}": content for name, content in saved_model.items()} | {"report.html": report}
        manifest = _manifest(build, accounts, segmentation_model)
    manifest |= {
        "previous": current.id if current else None,
        "history": (current.manifest["history"] if current else {}) | {day: made},
        "made_from": {"key": build.key, "hashes": build.hashes},
        "accepted_changes": comparison(build, accounts).large_changes,
    }
    written = write_release(build.home, tables, files, manifest)
    switch_to(build.home, written)
    build.record("published", written.id)
    return _result(build, written, "history" if is_older else "new")


def _require_same_inputs(build: Build) -> None:
    now = Build(build.home, build.key, build.refit, build.from_release)
    if now.model_basis != build.model_basis:
        raise HomeError(
            f"The files of {build.key} or the settings changed during the run. Nothing was published; run it again."
        )


def _manifest(build: Build, accounts: Accounts, named: NamedModel) -> dict[str, Any]:
    extract = {
        "name": build.key.partition("@")[0],
        "as_of_date": str(accounts.as_of),
        "is_synthetic": accounts.is_synthetic or bool(build.current and build.current.is_synthetic),
    }
    return {
        "extract": extract
        | {"key": build.key, "hashes": build.hashes, "sql": build.fingerprint.sql, "code": build.fingerprint.code},
        "settings": build.settings.model_dump(mode="json", by_alias=True, exclude={"automation", "resources"}),
        "model_id": named.model.model_id,
        "model_definition": named.definition,
        "segment_ids": named.model.segment_ids.tolist(),
    }


def _with_longer_history(current: Release, history: pd.DataFrame) -> tuple[dict, dict, dict]:
    """An older extract changes nothing else."""
    tables = {name: history if name == "segment_history" else current.table(name) for name in current.table_names}
    kept = [name for name in current.manifest["checksums"] if name.startswith("models/") or name == "report.html"]
    return tables, {name: current.file(name).read_bytes() for name in kept}, dict(current.manifest)


def _result(build: Build, published: Release, outcome: str) -> Result:
    figures = {
        "outcome": outcome,
        "release_id": published.id,
        "warehouse": dg.MetadataValue.path(build.home.warehouse),
        "report": dg.MetadataValue.path(published.path / "report.html"),
    }
    return Result(value=published.id, figures=figures)
