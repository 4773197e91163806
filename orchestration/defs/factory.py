"""Puts the assets, resources, jobs and automation together for one home."""

from datetime import timedelta
from typing import cast

import dagster as dg

from orchestration.config.settings import load_automation_settings
from orchestration.defs import checks
from orchestration.defs.assets import candidate, evidence, files, history, inputs, model, publishing, segments
from orchestration.defs.assets.dbt import dbt_assets_of
from orchestration.defs.automation import automation
from orchestration.defs.dbt_runner import DbtRunner
from orchestration.defs.gate import Gate
from orchestration.defs.io_manager import IO_MANAGER, work_folder_io_manager
from orchestration.defs.jobs import jobs_of
from orchestration.defs.names import PARTITIONS, prefixed
from orchestration.defs.resources import BuildOptions, HomeResource
from orchestration.home import Home
from orchestration.warehouse.project import prepare_project

MODULES = [files, candidate, model, evidence, segments, history, publishing]


def definitions_for(home: Home, key_prefix: str | None) -> dg.Definitions:
    settings = load_automation_settings(home.settings_file)
    berka_home = HomeResource(path=str(home.path), key_prefix=key_prefix)
    partitions = dg.DynamicPartitionsDefinition(name=prefixed(PARTITIONS, key_prefix))
    runner = DbtRunner(prepare_project(home), berka_home.asset_key)
    dbt = dbt_assets_of(runner, partitions)
    fresh_for = timedelta(days=settings.fresh_days)
    freshness = dg.FreshnessPolicy.time_window(fail_window=fresh_for, warn_window=0.8 * fresh_for)

    def for_this_home(asset: dg.AssetsDefinition) -> dg.AssetsDefinition:
        keys = {*asset.keys, *asset.keys_by_input_name.values(), *(check.asset_key for check in asset.check_keys)}
        prefixed_keys = {key: berka_home.asset_key(*key.path) for key in keys}
        return asset.with_attributes(asset_key_replacements=prefixed_keys).map_asset_specs(with_partitions)

    def with_partitions(spec: dg.AssetSpec) -> dg.AssetSpec:
        policy = freshness if spec.key == berka_home.asset_key("release") else None
        return spec.replace_attributes(partitions_def=partitions, freshness_policy=policy)

    in_python = cast(
        list[dg.AssetsDefinition], [*dg.load_assets_from_modules(MODULES), *dg.load_asset_checks_from_modules([checks])]
    )
    assets = [dbt, *map(for_this_home, [inputs.accounts_after(runner.last_tables), *in_python])]
    sql_layers = {berka_home.asset_key("extract_files"), *dbt.keys}
    sensors, schedule = automation(berka_home, settings)
    return dg.Definitions(
        assets=assets,
        jobs=jobs_of({key for each in assets for key in each.keys}, sql_layers, key_prefix),
        sensors=sensors,
        schedules=[schedule],
        resources={
            "build": BuildOptions(),
            "berka_home": berka_home,
            "berka_dbt": runner,
            "berka_gate": Gate(assets, sql_layers),
            IO_MANAGER: work_folder_io_manager,
        },
    )
