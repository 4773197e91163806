"""The pipeline as Dagster definitions: for `berka ui`, for the command line, and for a deployment of your own."""

from datetime import timedelta
from pathlib import Path
from typing import cast

import dagster as dg

from orchestration.config.settings import load_automation_settings
from orchestration.defs import checks
from orchestration.defs.assets import evidence, files, inputs, models, publishing, segments
from orchestration.defs.assets.dbt import dbt_assets_of
from orchestration.defs.automation import automation
from orchestration.defs.dbt_runner import DbtRunner
from orchestration.defs.gate import Gate
from orchestration.defs.io_manager import IO_MANAGER, work_folder_io_manager
from orchestration.defs.jobs import jobs_of
from orchestration.defs.names import PARTITIONS, prefixed
from orchestration.defs.pulling import pulling
from orchestration.defs.resources import BuildOptions, HomeResource
from orchestration.home import Home
from orchestration.warehouse.project import prepare_project

MODULES = [files, models, evidence, segments, publishing]


def build_definitions(home: Path | str, key_prefix: str | None = None) -> dg.Definitions:
    """The assets, checks, jobs, sensors and schedules for the home at this path.

    They set no executor and no logger, so that they can be merged with other definitions. `key_prefix` goes before
    every asset key, and with an underscore before the names of the jobs, sensors, schedules and partitions.
    """
    located = Home.locate(home)
    settings, pull_settings = load_automation_settings(located.settings_file)
    berka_home = HomeResource(path=str(located.path), key_prefix=key_prefix)
    partitions = dg.DynamicPartitionsDefinition(name=prefixed(PARTITIONS, key_prefix))
    runner = DbtRunner(prepare_project(located), berka_home.asset_key)
    dbt = dbt_assets_of(runner, partitions)
    fresh_for = timedelta(days=settings.fresh_days)
    in_python = cast(
        list[dg.AssetsDefinition], [*dg.load_assets_from_modules(MODULES), *dg.load_asset_checks_from_modules([checks])]
    )
    assets = [
        dbt,
        *(
            _for_home(each, berka_home, partitions, fresh_for)
            for each in [inputs.accounts_asset(runner.final_tables), *in_python]
        ),
    ]
    sql_layers = {berka_home.asset_key("extract_files"), *dbt.keys}
    sensors, schedule = automation(berka_home, settings)
    pull_job, pull_schedule = pulling(berka_home, pull_settings, settings.timezone)
    return dg.Definitions(
        assets=assets,
        jobs=[*jobs_of({key for each in assets for key in each.keys}, sql_layers, key_prefix), pull_job],
        sensors=sensors,
        schedules=[schedule, pull_schedule],
        resources={
            "build": BuildOptions(),
            "berka_home": berka_home,
            "berka_dbt": runner,
            "berka_gate": Gate(assets, sql_layers),
            IO_MANAGER: work_folder_io_manager,
        },
    )


@dg.definitions
def defs() -> dg.Definitions:
    """The code location that `berka ui` loads, for the home in `BERKA_HOME`."""
    return dg.Definitions.merge(build_definitions(Home.locate().path), dg.Definitions(executor=dg.in_process_executor))


def _for_home(
    asset: dg.AssetsDefinition, berka_home: HomeResource, partitions: dg.PartitionsDefinition, fresh_for: timedelta
) -> dg.AssetsDefinition:
    """With the home's key prefix, partitions and freshness."""
    freshness = dg.FreshnessPolicy.time_window(fail_window=fresh_for, warn_window=0.8 * fresh_for)
    policy = freshness if asset.keys == {dg.AssetKey("release")} else None
    keys = {*asset.keys, *asset.keys_by_input_name.values(), *(check.asset_key for check in asset.check_keys)}
    asset = asset.with_attributes(asset_key_replacements={key: berka_home.asset_key(*key.path) for key in keys})
    return asset.map_asset_specs(
        lambda spec: spec.replace_attributes(partitions_def=partitions, freshness_policy=policy)
    )
