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
        if not (release := current_release(home)):
            return
        latest = instance.get_latest_materialization_event(asset_key("release"))
        if not (latest and _shows(latest, release)):
            _report_tables_and_model(instance, release, asset_key)
        elif latest.timestamp < _first_published_at(home, release) + PUBLISHING_SECONDS:
            return
        # If only the freshness is wrong, the tables keep their run's events, to which their checks' results belong.
        _report_release(instance, home, release, asset_key("release"))


def _shows(latest: dg.EventLogEntry, release: Release) -> bool:
    event, id_ = latest.asset_materialization, dg.MetadataValue.text(release.id)
    return bool(event and event.metadata.get("release_id") == id_ and event.partition in (None, release.extract))


def _first_published_at(home: Home, release: Release) -> float:
    """When its date was first published. An older extract or a promotion makes the data no fresher."""
    *_, first = takewhile(lambda each: each.has_manifest and each.as_of == release.as_of, ancestry(home))
    return datetime.fromisoformat(first.manifest["published_at"]).timestamp()


def _event(release: Release, key: dg.AssetKey, metadata: dict) -> dg.AssetMaterialization:
    return dg.AssetMaterialization(key, f"As in the current release, {release.id}.", metadata, release.extract)


def _report_tables_and_model(
    instance: dg.DagsterInstance, release: Release, asset_key: Callable[..., dg.AssetKey]
) -> None:
    for name, files in release.table_files.items():
        head, rows = read_parquet_head(release.path / files[-1])
        instance.report_runless_asset_event(_event(release, asset_key("gold", name), gold_metadata(name, head, rows)))
    about = json.loads(release.file("models/model.json").read_bytes())
    shown = model_metadata(release.manifest["model_id"], about["trained_as_of"], about["choice"], about["names"])
    instance.report_runless_asset_event(_event(release, asset_key("segmentation_model"), shown))


def _report_release(instance: dg.DagsterInstance, home: Home, release: Release, key: dg.AssetKey) -> None:
    # Freshness counts from this event's time, and Dagster's public call cannot set that.
    data = StepMaterializationData(_event(release, key, release_metadata(home, release)))
    backdated = dg.DagsterEvent(dg.DagsterEventType.ASSET_MATERIALIZATION.value, "", event_specific_data=data)
    instance.report_dagster_event(backdated, run_id="", timestamp=_first_published_at(home, release))
