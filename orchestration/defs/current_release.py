"""Keeps the assets' pages on the current release.

A page shows its asset's latest materialisation. After a rollback, or a run of an older extract, that is not what
analysts see, so the current release's assets are reported once more.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import takewhile

import dagster as dg
from dagster._core.events import StepMaterializationData

from orchestration.defs.metadata import gold_metadata, model_metadata, release_metadata
from orchestration.errors import HomeError
from orchestration.home import Home
from orchestration.home.releases.ancestry import ancestry, current_release
from orchestration.home.releases.frames import read_parquet_head
from orchestration.home.releases.release import Release

# The time between a release's stamp and Dagster's event for it.
PUBLISHING_SECONDS = 600


def show_current_release(instance: dg.DagsterInstance, home: Home, asset_key: Callable[..., dg.AssetKey]) -> None:
    with suppress(HomeError, OSError):  # A damaged release is for the runs and `berka status` to report.
        release = current_release(home)
        if release and not _is_shown(instance.get_latest_materialization_event(asset_key("release")), home, release):
            _report(instance, home, release, asset_key)


def _is_shown(latest: dg.EventLogEntry | None, home: Home, release: Release) -> bool:
    if not (latest and (event := latest.asset_materialization)):
        return False
    is_same = event.metadata.get("release_id") == dg.MetadataValue.text(release.id) and event.partition in (
        None,
        release.extract,
    )
    return is_same and latest.timestamp < _first_published_at(home, release) + PUBLISHING_SECONDS


def _first_published_at(home: Home, release: Release) -> float:
    """When its date was first published. An older extract or a promotion makes the data no fresher."""
    *_, first = takewhile(lambda each: each.has_manifest and each.as_of == release.as_of, ancestry(home))
    return datetime.fromisoformat(first.manifest["published_at"]).timestamp()


def _report(instance: dg.DagsterInstance, home: Home, release: Release, asset_key: Callable[..., dg.AssetKey]) -> None:
    def event(key: dg.AssetKey, metadata: dict) -> dg.AssetMaterialization:
        return dg.AssetMaterialization(key, f"As in the current release, {release.id}.", metadata, release.extract)

    for name in release.table_names:
        head, rows = read_parquet_head(release.path / f"{name}.parquet")
        instance.report_runless_asset_event(event(asset_key("gold", name), gold_metadata(name, head, rows)))
    about = json.loads(release.file("models/model.json").read_bytes())
    shown = model_metadata(release.manifest["model_id"], about["trained_as_of"], about["choice"], about["names"])
    instance.report_runless_asset_event(event(asset_key("segmentation_model"), shown))
    # Freshness counts from this event's time, and Dagster's public call cannot set that.
    data = StepMaterializationData(event(asset_key("release"), release_metadata(home, release)))
    backdated = dg.DagsterEvent(dg.DagsterEventType.ASSET_MATERIALIZATION.value, "", event_specific_data=data)
    instance.report_dagster_event(backdated, run_id="", timestamp=_first_published_at(home, release))
