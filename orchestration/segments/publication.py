"""What goes into a release: its description of itself, its tables and its manifest."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd
import pyarrow as pa

from orchestration.config.features import catalogue
from orchestration.config.settings import OPERATING
from orchestration.home import Home
from orchestration.home.history import MANIFEST_KEY, History, staging
from orchestration.home.releases.frames import read_arrow, to_arrow
from orchestration.home.releases.models import NamedModel
from orchestration.home.releases.release import Release
from orchestration.home.releases.segment_history import SEGMENT_HISTORY, history_files
from orchestration.home.releases.switch import flush
from orchestration.home.releases.write import write_release
from orchestration.segments import changes, outcomes
from orchestration.segments.accounts import Accounts
from orchestration.segments.candidate import Candidate
from orchestration.segments.comparison import totals
from orchestration.segments.inputs import (
    CHANGES_TABLE,
    CONTEXT_TABLE,
    FEATURE_TABLE,
    MONTHS_TABLE,
    YEAR_AGO_TABLE,
    Baseline,
)
from orchestration.warehouse.gold import export_gold
from orchestration.warehouse.history import export_history


def release_info(
    accounts: Accounts, baseline: Baseline, named: NamedModel, candidate: Candidate, tables: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    published = tables["customer_segments"].set_index("account_id").segment_id.dropna()
    agreement = float((candidate.segments == published).mean())
    advised, advice = False, "The model was fitted on this extract, so there is no other candidate."
    if named.model.model_id != candidate.model_id:
        advised, advice = changes.promotion_advice(
            tables["feature_drift"], tables["segment_profiles"], accounts.settings.min_segment_share, agreement
        )
    row = {
        "extract": baseline.source.key,
        "as_of_date": accounts.as_of,
        "history_from": accounts.history_from,
        "is_synthetic": _is_synthetic(accounts, baseline),
        "accounts": len(accounts.features),
        "segmented_accounts": len(published),
        "transactions": int(accounts.context.transactions_to_date.sum()),
        "model_id": named.model.model_id,
        "model_as_of_date": pd.Timestamp(named.trained_as_of).date(),
        "candidate_model_id": candidate.model_id,
        "candidate_k_explanation": candidate.fit.choice.note,
        "candidate_agreement": agreement,
        "promotion_advised": advised,
        "promotion_advice": advice,
        "foresight": outcomes.foresight(tables["segment_outcomes"]),
    }
    return pd.DataFrame([row]).astype({"history_from": changes.DATE})


def write_next_release(
    home: Home,
    accounts: Accounts,
    baseline: Baseline,
    named: NamedModel,
    tables: Mapping[str, pd.DataFrame],
    files: Mapping[str, bytes],
) -> Release:
    """It is not yet the current one."""
    source, previous = baseline.source, baseline.release
    is_from_work = not (source.is_promotion or baseline.is_newer_than(accounts))
    if previous and baseline.is_newer_than(accounts):
        written, files, manifest = _copy_of(previous)
    else:
        written, manifest = _tables(accounts, tables), _manifest(accounts, baseline, named)
        manifest["natural_group_ids"] = tables["natural_groups"].natural_group_id.tolist()
    manifest |= {
        "previous": previous.id if previous else None,
        "history": _published_dates(accounts, baseline, named),
        "made_from": {"key": source.key, "hashes": source.hashes},
        "accepted_changes": baseline.accepted_changes,
    }
    all_files = {**files, **history_files(previous, tables[SEGMENT_HISTORY], accounts.as_of)}
    if is_from_work:
        all_files[f"{MONTHS_TABLE}.parquet"] = export_gold(home.work / source.key, MONTHS_TABLE)
    elif previous and MONTHS_TABLE in previous.table_names:
        all_files[f"{MONTHS_TABLE}.parquet"] = previous.file(f"{MONTHS_TABLE}.parquet")
    with staging(home) as folder:
        history = History.of(previous)
        if is_from_work:
            history = export_history(home.work / source.key, folder, history.parts if history else {}, source)
        manifest[MANIFEST_KEY] = history and history.model_dump(mode="json")
        release = write_release(home, written, all_files, manifest)
        # Only now, so that every file of the history is named by some release.
        for file in folder.glob("*.parquet"):
            flush(file.replace(home.history / file.name))
        flush(home.history)
    return release


def _tables(accounts: Accounts, tables: Mapping[str, pd.DataFrame]) -> dict[str, pa.Table]:
    from_dbt = {
        FEATURE_TABLE: accounts.features.reset_index(),
        CONTEXT_TABLE: accounts.context,
        CHANGES_TABLE: accounts.changes,
        YEAR_AGO_TABLE: accounts.a_year_ago,
    }
    frames = {
        name: frame for name, frame in {**from_dbt, **tables}.items() if frame is not None and name != SEGMENT_HISTORY
    }
    return {name: to_arrow(frame) for name, frame in frames.items()} | accounts.user_tables.tables


def _published_dates(accounts: Accounts, baseline: Baseline, named: NamedModel) -> dict[str, dict]:
    """For each date of `segment_history`, what it was made from."""
    dates = dict(baseline.release.manifest["history"]) if baseline.release else {}
    if accounts.corrected_from:  # The home no longer has those extracts as they were.
        dates |= {day: made | {"identity": ""} for day, made in dates.items() if day >= str(accounts.corrected_from)}
    identity = baseline.source.fingerprint.digest
    return dates | {
        str(accounts.as_of): {"identity": identity, "model_id": named.model.model_id, "totals": totals(accounts)}
    }


def _is_synthetic(accounts: Accounts, baseline: Baseline) -> bool:
    """Once a home's model or history has rested on synthetic data, the mark stays."""
    return accounts.is_synthetic or bool(baseline.release and baseline.release.is_synthetic)


def _manifest(accounts: Accounts, baseline: Baseline, named: NamedModel) -> dict[str, Any]:
    source, own = baseline.source, accounts.user_tables
    return {
        "extract": {
            "name": source.key.partition("@")[0],
            "key": source.key,
            "as_of_date": str(accounts.as_of),
            "is_synthetic": _is_synthetic(accounts, baseline),
            "hashes": source.hashes,
            "sql": source.fingerprint.sql,
            "code": source.fingerprint.code,
        },
        "settings": source.settings.model_dump(mode="json", by_alias=True, exclude=OPERATING),
        "model_id": named.model.model_id,
        "model_definition": named.definition,
        "segment_ids": named.model.centres.index.tolist(),
        "user_tables": {name: asdict(table) for name, table in own.descriptions.items()},
        "user_features": {name: own.describe(name) for name in accounts.features if name not in catalogue()},
    }


def _copy_of(release: Release) -> tuple[dict[str, pa.Table], dict, dict]:
    """An older extract changes nothing but `segment_history`."""
    names = [name for name in release.table_names if name not in (SEGMENT_HISTORY, MONTHS_TABLE)]
    tables = {name: read_arrow(release.file(f"{name}.parquet")) for name in names}
    kept = [name for name in release.manifest["checksums"] if name.startswith("models/") or name == "report.html"]
    return tables, {name: release.file(name).read_bytes() for name in kept}, dict(release.manifest)
