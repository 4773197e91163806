"""The sensor and the schedule. Both make the same sweep of the landing area."""

import time
from collections.abc import Iterator

import dagster as dg

from orchestration.config.settings import AutomationSettings, load_settings
from orchestration.defs.instance import UNDER_WAY, add_partitions, fail_dead_runs
from orchestration.defs.job_names import PUBLISH
from orchestration.errors import DataError, HomeError, UsageError
from orchestration.extracts.landing import sweep
from orchestration.home import Home
from orchestration.home.fingerprint import Fingerprint
from orchestration.home.record import Record

INPUT_TAG = "berka/input"
FIRST_RETRY_SECONDS = 20


def automation(home: Home, settings: AutomationSettings) -> tuple[dg.SensorDefinition, dg.ScheduleDefinition]:
    status = dg.DefaultSensorStatus.RUNNING if settings.sensor else dg.DefaultSensorStatus.STOPPED

    @dg.sensor(job_name=PUBLISH, minimum_interval_seconds=settings.sensor_interval_seconds, default_status=status)
    def new_extracts(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest | dg.SkipReason]:
        """Starts a run for each new or changed extract in the landing area, once it is complete and at rest."""
        yield from requests(home, context.instance)

    def scheduled_sweep(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest | dg.SkipReason]:
        """The same sweep at fixed times, for those who switch the sensor off."""
        yield from requests(home, context.instance)

    timing: dict = {"cron_schedule": settings.cron, "execution_timezone": settings.timezone}
    try:
        declare = dg.schedule(job_name=PUBLISH, default_status=dg.DefaultScheduleStatus.RUNNING, **timing)
        return new_extracts, declare(scheduled_sweep)
    except dg.DagsterInvalidDefinitionError:
        raise UsageError(f"{home.settings_file}: automation.cron: {settings.cron!r} is not like '0 6 * * *'.") from None


def requests(home: Home, instance: dg.DagsterInstance) -> Iterator[dg.RunRequest | dg.SkipReason]:
    fail_dead_runs(instance)
    # Read before the record, so that a run that ends in between is seen in one of the two.
    busy = {run.tags.get("dagster/partition") for run in instance.get_runs(dg.RunsFilter(statuses=UNDER_WAY))}
    try:
        settings = load_settings(home.settings_file)
        found = sweep(home, settings, patient=True)
    except (UsageError, DataError, HomeError) as error:
        raise dg.Failure(str(error)) from None
    add_partitions(instance, found.names)
    started = False
    for extract in found.due:
        tags = {INPUT_TAG: Fingerprint.of(extract.key, extract.hashes(Record(home), settings), settings).digest}
        if extract.key in busy:
            found.waiting.append(f"{extract.key} is queued or running.")
        elif _is_resting(instance, tags):
            found.waiting.append(f"{extract.key} was interrupted, and will be tried again.")
        else:
            started = True
            # Dagster would never repeat a run key, so each is new. The home's record says what is due.
            yield dg.RunRequest(f"{extract.key} {time.time_ns()}", partition_key=extract.key, tags=tags)
    if not started:
        yield dg.SkipReason(" ".join(found.waiting) or f"Nothing new in {home.landing}.")


def _is_resting(instance: dg.DagsterInstance, tags: dict[str, str]) -> bool:
    """A crash leaves no verdict, so the extract stays due. Each retry waits four times as long as the last."""
    ended = [dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
    tries = instance.get_run_records(dg.RunsFilter(tags=tags, statuses=ended), limit=7)
    return bool(tries) and time.time() - tries[0].update_timestamp.timestamp() < FIRST_RETRY_SECONDS * 4 ** (
        len(tries) - 1
    )
