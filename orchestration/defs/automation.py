"""The sensors and the schedule."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg

from orchestration.config.settings import AutomationSettings, load_settings
from orchestration.defs.current_release import show_current_release
from orchestration.defs.instance import PARTITION_TAG, fail_dead_runs, has_live_run
from orchestration.defs.names import AUTOMATIC_TAG, PARTITIONS, PUBLISH, prefixed
from orchestration.defs.resources import HomeResource
from orchestration.errors import DataError, HomeError, UsageError
from orchestration.extracts.extract import register
from orchestration.extracts.landing import landed, scan
from orchestration.home import Home
from orchestration.home.record import Record

FIRST_RETRY_SECONDS = 20
# How long a tick of the sensor goes on reading new extracts. Dagster ends a tick after a minute.
READING_SECONDS = 5
UNDER_WAY = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED", "CANCELING")]

Requests = Iterator[dg.RunRequest | dg.SkipReason]


def automation(
    berka_home: HomeResource, settings: AutomationSettings
) -> tuple[list[dg.SensorDefinition], dg.ScheduleDefinition]:
    prefix, interval = berka_home.key_prefix, settings.sensor_interval_seconds
    job, running = prefixed(PUBLISH, prefix), dg.DefaultSensorStatus.RUNNING
    status = running if settings.sensor else dg.DefaultSensorStatus.STOPPED

    @dg.sensor(job, name=prefixed("new_extracts", prefix), minimum_interval_seconds=interval, default_status=status)
    def new_extracts(context: dg.SensorEvaluationContext) -> Requests:
        """Starts a run for each new or changed extract in the landing area, once it is complete and at rest."""
        yield from requests(berka_home, context.instance, READING_SECONDS)

    @dg.sensor(name=prefixed("upkeep", prefix), minimum_interval_seconds=interval, default_status=running)
    def upkeep(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Lists landed extracts as partitions, marks killed runs as failed, and shows the current release."""
        _do_upkeep(berka_home, context.instance)
        return dg.SkipReason("This sensor starts no runs.")

    def scheduled_sweep(context: dg.ScheduleEvaluationContext) -> Requests:
        """Does what the sensor new_extracts does, at fixed times, for those who switch that off."""
        yield from requests(berka_home, context.instance)

    with valid_cron(berka_home.home, "automation.cron", settings.cron):
        schedule = dg.schedule(
            settings.cron,
            job_name=job,
            name=prefixed("scheduled_sweep", prefix),
            execution_timezone=settings.timezone,
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )(scheduled_sweep)
    return [new_extracts, upkeep], schedule


@contextmanager
def valid_cron(home: Home, key: str, cron: str) -> Iterator[None]:
    try:
        yield
    except dg.DagsterInvalidDefinitionError:
        raise UsageError(f"{home.settings_file}: {key}: {cron!r} is not like '0 6 * * *'.") from None


def requests(berka_home: HomeResource, instance: dg.DagsterInstance, seconds: float = math.inf) -> Requests:
    home = berka_home.home
    _do_upkeep(berka_home, instance)
    # Read before the record, so that a run that ends in between is seen in one of the two.
    busy = {run.tags.get(PARTITION_TAG) for run in instance.get_runs(dg.RunsFilter(statuses=UNDER_WAY))}
    try:
        found = scan(home, load_settings(home.settings_file), patient=True, seconds=seconds)
    except (UsageError, DataError, HomeError) as error:
        raise dg.Failure(str(error)) from None
    started = False
    for extract, fingerprint in found.due:
        tags = {AUTOMATIC_TAG: fingerprint.digest}
        if extract.key in busy:
            found.waiting.append(f"{extract.key} is queued or running.")
        elif _is_backing_off(instance, tags):
            found.waiting.append(f"{extract.key} was interrupted, and will be tried again.")
        else:
            started = True
            # Dagster would never repeat a run key, so each is new. The home says what is due.
            yield dg.RunRequest(f"{extract.key} {time.time_ns()}", partition_key=extract.key, tags=tags)
    if not started:
        yield dg.SkipReason(" ".join(found.waiting) or f"Nothing new in {home.landing}.")


def _do_upkeep(berka_home: HomeResource, instance: dg.DagsterInstance) -> None:
    home = berka_home.home
    home.create()
    fail_dead_runs(instance, home)
    known, names = Record(home).locations(), []
    for path in landed(home):
        with suppress(UsageError, OSError):  # The other sensor says why.
            names.append(register(home, path, known=known).name)
    instance.add_dynamic_partitions(prefixed(PARTITIONS, berka_home.key_prefix), names)
    if not has_live_run(home):  # A run does this itself when it ends.
        show_current_release(instance, home, berka_home.asset_key)


def _is_backing_off(instance: dg.DagsterInstance, tags: dict[str, str]) -> bool:
    """A crash leaves no verdict, so the extract stays due. Each retry waits four times as long as the last."""
    ended = [dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
    tries = instance.get_run_records(dg.RunsFilter(tags=tags, statuses=ended), limit=7)
    wait = FIRST_RETRY_SECONDS * 4 ** (len(tries) - 1)
    return bool(tries) and time.time() - tries[0].update_timestamp.timestamp() < wait
