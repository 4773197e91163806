"""The job that pulls an extract from the bank's database, and its schedule."""

import dagster as dg

from orchestration.config.settings import PullSettings
from orchestration.defs.automation import valid_cron
from orchestration.defs.instance import marked_alive
from orchestration.defs.jobs import EXECUTOR
from orchestration.defs.names import PULL, prefixed
from orchestration.defs.resources import HomeResource


def pulling(
    berka_home: HomeResource, settings: PullSettings, timezone: str
) -> tuple[dg.JobDefinition, dg.ScheduleDefinition]:
    home, prefix = berka_home.home, berka_home.key_prefix

    # It writes only to the landing area, so it does without the home's resource, whose lock would hold up runs.
    @dg.op
    def copy_from_the_database(context: dg.OpExecutionContext) -> None:
        from orchestration.extracts.pull import pull  # No other run needs SQLAlchemy's dialects.

        with marked_alive(home, context.run.run_id):
            context.add_output_metadata({"outcome": str(pull(home, url=None))})

    @dg.job(name=prefixed(PULL, prefix), executor_def=EXECUTOR)
    def pull_extract() -> None:
        """Writes what is new in the database under [pull] in berka.toml into the landing area."""
        copy_from_the_database()

    with valid_cron(home, "pull.cron", settings.cron):
        return pull_extract, dg.ScheduleDefinition(
            name=prefixed("scheduled_pull", prefix),
            job=pull_extract,
            cron_schedule=settings.cron,
            execution_timezone=timezone,
            default_status=dg.DefaultScheduleStatus.RUNNING if settings.url else dg.DefaultScheduleStatus.STOPPED,
        )
