"""Puts assets, jobs and automation together for one home. The UI, the command line and the tests all use this."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import dagster as dg
from pydantic import Field

from orchestration.build import Build
from orchestration.config.settings import load_settings
from orchestration.defs.assets import evidence, inputs, model, publishing, refit, segments  # noqa: F401
from orchestration.defs.assets.files import files_asset
from orchestration.defs.assets.framework import Lineage
from orchestration.defs.assets.step import STEPS, as_asset
from orchestration.defs.assets.warehouse import Warehouse
from orchestration.defs.automation import automation
from orchestration.defs.instance import add_partitions, fail_dead_runs, logs_kept_open, this_process
from orchestration.defs.job_names import FEATURES, PUBLISH, REMODEL
from orchestration.errors import DataError, HomeError, UsageError
from orchestration.home import Home
from orchestration.home.lock import locked
from orchestration.home.releases.lineage import require_release
from orchestration.home.releases.switch import roll_back

Progress = Callable[[str], object]

SQL_LAYERS = dg.AssetSelection.groups("extract", "bronze", "silver", "gold")


class BuildConfig(dg.Config):
    refit: bool = Field(
        default=False, description="Publish with a model fitted on this extract, keeping ids where segments match."
    )
    from_release: bool = Field(
        default=False, description="Take the features from the current release. The promote job sets this."
    )
    accept_changes: bool = Field(
        default=False, description="Publish this extract although it differs much from what the home knows."
    )
    scheduler: str = Field(default="", description="A Dask scheduler's address, in place of the one in berka.toml.")


def build_definitions(home: Home, progress: Progress = lambda _: None) -> dg.Definitions:
    settings = load_settings(home.settings_file).automation
    sensor, schedule = automation(home, settings)
    jobs = {
        PUBLISH: (dg.AssetSelection.all(), "From an extract's files to a release."),
        FEATURES: (SQL_LAYERS, "Bronze, silver and the gold features, with their checks. Publishes nothing."),
        REMODEL: (dg.AssetSelection.all() - SQL_LAYERS, "From features that are already built to a release."),
    }
    return dg.Definitions(
        assets=_assets(timedelta(days=settings.fresh_days)),
        jobs=[
            *(dg.define_asset_job(name, chosen, description=text) for name, (chosen, text) in jobs.items()),
            *_model_jobs(home),
        ],
        sensors=[sensor],
        schedules=[schedule],
        resources={"build": _build_resource(home, progress)},
        # A process per step would spend seconds on imports. The fits within a step run in parallel instead.
        executor=dg.in_process_executor,
    )


def execute(
    definitions: dg.Definitions, instance: dg.DagsterInstance, job: str, key: str | None, **config: object
) -> dg.ExecuteInProcessResult:
    """Runs a job in this process, on the instance that the UI shows."""
    fail_dead_runs(instance)
    add_partitions(instance, [key] if key else [])
    run_config = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    return definitions.resolve_job_def(job).execute_in_process(
        run_config | ({"resources": {"build": {"config": config}}} if config else {}),
        instance=instance,
        partition_key=key,
        raise_on_error=False,
        tags=this_process(),
    )


def failures(result: dg.ExecuteInProcessResult) -> list[Exception]:
    """The run's failures as the errors that they were."""
    errors: list[Exception] = []
    for event in result.all_events:
        if event.is_step_failure and (known := event.step_failure_data.user_failure_data):
            is_usage = known.metadata.get("cause") == dg.MetadataValue.text(UsageError.__name__)
            errors.append((UsageError if is_usage else DataError)(known.description))
        elif event.is_step_failure and (error := event.step_failure_data.error):
            if "Interrupt" in str((error.cause or error).cls_name):
                raise KeyboardInterrupt
            cause = (error.cause or error).message.strip()
            errors.append(
                DataError(f"{event.step_key} failed: {cause}\nRun {result.run_id[:8]} in `berka ui` has the details.")
            )
    return errors or ([] if result.success else [DataError("The run was interrupted. Nothing was published.")])


def _assets(fresh_for: timedelta) -> list[dg.AssetsDefinition]:
    lineage = Lineage()
    assets = [files_asset(lineage), Warehouse(lineage).assets()]
    everything_in_dbt = list(lineage.parents)
    freshness = dg.FreshnessPolicy.time_window(fail_window=fresh_for, warn_window=0.8 * fresh_for)
    for name, step in STEPS.items():
        in_python = [need for need in step.needs if need in STEPS]
        lineage.parents[name] = in_python + (everything_in_dbt if len(in_python) < len(step.needs) else [])
        lineage.assets[name] = step.key.to_user_string()
        assets.append(as_asset(step, lineage, freshness if step is publishing.release else None))
    return assets


def _build_resource(home: Home, progress: Progress) -> dg.ResourceDefinition:
    @dg.resource(config_schema=BuildConfig.to_config_schema())
    def build(context: dg.InitResourceContext) -> Iterator[Build]:
        """Holds the home's lock for the whole run, and carries results from step to step."""
        assert context.run and context.instance
        context.instance.add_run_tags(context.run.run_id, this_process())
        if not (key := context.run.tags.get("dagster/partition")):
            raise dg.Failure("Choose one extract (partition) to run.")
        with locked(home, progress), logs_kept_open(home, context.run.run_id):
            yield Build(
                home, key, **context.resource_config, publishes=context.run.job_name != FEATURES, progress=progress
            )

    return build


def _model_jobs(home: Home) -> list[dg.JobDefinition]:
    @dg.op
    def adopt_the_candidate(context: dg.OpExecutionContext) -> None:
        """Starts the remodel job, as a run of its own, on the current release's features."""
        with _as_failure(context):
            key = require_release(home).extract
            result = execute(build_definitions(home), context.instance, REMODEL, key, refit=True, from_release=True)
            for error in failures(result):
                raise error
        context.log.info(f"The current release is {require_release(home).id}.")

    @dg.op
    def return_to_the_previous_release(context: dg.OpExecutionContext) -> None:
        with _as_failure(context):
            seen = require_release(home)
            with locked(home, context.log.info):
                context.log.info(f"The current release is {roll_back(home, seen).id}.")

    @dg.job(executor_def=dg.in_process_executor)
    def promote() -> None:
        """Publish the current release's features with the candidate model."""
        adopt_the_candidate()

    @dg.job(executor_def=dg.in_process_executor)
    def rollback() -> None:
        """Return to the release before the current one, and to its model."""
        return_to_the_previous_release()

    return [promote, rollback]


@contextmanager
def _as_failure(context: dg.OpExecutionContext) -> Iterator[None]:
    context.instance.add_run_tags(context.run_id, this_process())
    try:
        yield
    except (UsageError, DataError, HomeError) as error:
        raise dg.Failure(str(error)) from None
