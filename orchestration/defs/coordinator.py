"""The run queue of a home's Dagster instance, named in dagster.yaml."""

from datetime import date
from pathlib import Path

import dagster as dg

from orchestration.config.settings import load_settings
from orchestration.defs.instance import PARTITION_TAG
from orchestration.errors import UsageError
from orchestration.extracts.extract import as_of_date, from_key
from orchestration.home import Home
from orchestration.home.record import Record

BACKFILL_TAG, PRIORITY_TAG = "dagster/backfill", "dagster/priority"


class OldestFirstCoordinator(dg.QueuedRunCoordinator):
    """Dagster submits a backfill's runs in any order, but the first fits the model and each builds on the last.

    So they wait until all are submitted, and then enter the queue in the order of their dates.
    """

    def submit_run(self, context: dg.SubmitRunContext) -> dg.DagsterRun:
        run, instance = context.dagster_run, self._instance
        backfill = instance.get_backfill(run.tags[BACKFILL_TAG]) if BACKFILL_TAG in run.tags else None
        if backfill is None or PARTITION_TAG not in run.tags:
            return super().submit_run(context)
        instance.add_run_tags(run.run_id, {PRIORITY_TAG: str(-self._date(run).toordinal())})
        runs = instance.get_runs(dg.RunsFilter(tags={BACKFILL_TAG: backfill.backfill_id}))
        # A backfill that repeats the failures of another still lists all of that one's partitions.
        awaited = [] if backfill.from_failure else backfill.get_partition_names(context.workspace) or []
        if {each.tags.get(PARTITION_TAG) for each in runs}.issuperset(awaited):
            for each in sorted((each for each in runs if each.status.value == "NOT_STARTED"), key=self._date):
                super().submit_run(dg.SubmitRunContext(each, context.workspace))
        return instance.get_run_by_id(run.run_id) or run

    def _date(self, run: dg.DagsterRun) -> date:
        home = Home(Path(self._instance.root_directory).resolve().parent)
        try:
            extract = from_key(home, run.tags[PARTITION_TAG])
            return date.fromisoformat(as_of_date(extract, Record(home), load_settings(home.settings_file)))
        except (UsageError, OSError, ValueError):  # It cannot be read, and its run will say why.
            return date.max
