"""Bronze, silver and the gold features: the dbt project as assets, built by one `dbt build`."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
from dagster_dbt import dbt_assets

from orchestration.defs.assets.files import load_files
from orchestration.defs.dbt_runner import DbtRunner, Event, check_fields
from orchestration.defs.gate import DATA_VERSION_TAG, out_of_date_error
from orchestration.defs.resources import HomeResource
from orchestration.errors import OutOfDateError
from orchestration.extracts.load import is_loaded

UNIQUE_ID = "dagster_dbt/unique_id"


def dbt_assets_of(runner: DbtRunner, partitions: dg.PartitionsDefinition) -> dg.AssetsDefinition:
    @dbt_assets(
        manifest=runner.project.manifest,
        name="build_berka_dbt",
        dagster_dbt_translator=runner.translator,
        partitions_def=partitions,
    )
    def build_berka_dbt(context: dg.AssetExecutionContext, berka_home: HomeResource) -> Iterator[Any]:
        if runner.project.digest != berka_home.source.fingerprint.sql:
            raise OutOfDateError("The dbt models have changed since the definitions were loaded. Reload them.")
        if is_loaded(berka_home.work, berka_home.source):
            events = runner.build(berka_home.work, _selected(context), berka_home.scheduler())
        else:
            events = rebuild(context, berka_home, runner)
        yield from (as_result(context, event) for event in events)

    return build_berka_dbt


def rebuild(context: dg.AssetExecutionContext, berka_home: HomeResource, runner: DbtRunner) -> Iterator[Event]:
    """*Re-execute from failure* skips the steps that had succeeded, but after a repair the files must be read again."""
    files = berka_home.asset_key("extract_files")
    if not context.run.parent_run_id:
        raise out_of_date_error(berka_home.key, [files])
    version = {DATA_VERSION_TAG: berka_home.source.features_version}
    yield dg.AssetMaterialization(files, metadata=load_files(berka_home), tags=version)
    everything = runner.project.tables.keys() | runner.project.tests.keys()
    yield from runner.build(berka_home.work, everything, berka_home.scheduler())


def as_result(context: dg.AssetExecutionContext, event: Event) -> Any:
    """The step's own result if it was selected; otherwise just an event in the log."""
    if isinstance(event, dg.AssetMaterialization):
        if event.asset_key in context.selected_asset_keys:
            return dg.MaterializeResult(asset_key=event.asset_key, metadata=event.metadata)
        partition = context.partition_key if context.has_partition_key else None
        return dg.AssetMaterialization(event.asset_key, None, event.metadata, partition, event.tags)
    if event.asset_check_key not in context.selected_asset_check_keys:
        return event
    return dg.AssetCheckResult(**check_fields(event))


def _selected(context: dg.AssetExecutionContext) -> set[str]:
    definition = context.assets_def
    specs: list[Any] = [spec for spec in definition.specs if spec.key in context.selected_asset_keys]
    specs += [spec for spec in definition.check_specs if spec.key in context.selected_asset_check_keys]
    return {spec.metadata[UNIQUE_ID] for spec in specs}
