"""What the assets need from outside: the options of a run, and the home."""

import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Self, cast

import dagster as dg
from pydantic import Field, PrivateAttr

from orchestration.config.settings import ResourceSettings
from orchestration.defs.current_release import show_current_release
from orchestration.defs.failures import failures_of_run, in_words, record_failure
from orchestration.defs.instance import PARTITION_TAG, logs_kept_open, marked_alive
from orchestration.defs.names import PROMOTE, prefixed
from orchestration.errors import UsageError
from orchestration.extracts.extract import from_key, parse_date
from orchestration.extracts.source import Source, source_of_files, source_of_release
from orchestration.home import Home, work
from orchestration.home.lock import locked
from orchestration.home.releases.ancestry import require_release
from orchestration.workers import is_shared, stop_pool, workers


class BuildOptions(dg.ConfigurableResource):
    """What a person may ask of one run."""

    refit: bool = Field(
        default=False, description="Publish with a model fitted on this extract, keeping ids where segments match."
    )
    accept_changes: bool = Field(
        default=False, description="Publish this extract although it differs much from what the home knows."
    )
    history_from: str = Field(
        default="",
        description="YYYY-MM-DD. Observe accounts from this day, and accept the balances that they carry in.",
    )
    scheduler: str = Field(default="", description="A Dask scheduler's address, in place of the one in berka.toml.")

    def workers(self, settings: ResourceSettings) -> AbstractContextManager[None]:
        return workers(settings, self.scheduler)

    def teardown_after_execution(self, context: dg.InitResourceContext) -> None:
        stop_pool()


class HomeResource(dg.ConfigurableResource):
    """The home, locked for as long as a run uses it, and the extract that the run is about."""

    path: str
    key_prefix: str | None = None
    _run: dg.DagsterRun = PrivateAttr()
    _instance: dg.DagsterInstance = PrivateAttr()
    _key: str | None = PrivateAttr(default=None)
    _source: Source | None = PrivateAttr(default=None)
    _scheduler: str | None = PrivateAttr(default=None)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        assert context.run and context.instance and context.log
        self._run, self._instance, run_id = context.run, context.instance, context.run.run_id
        with marked_alive(self.home, run_id), locked(self.home, context.log.warning), logs_kept_open(self.home, run_id):
            self._key = self._run.tags.get(PARTITION_TAG) or self._adopt_a_partition()
            try:
                yield self
            finally:
                if self._key and (errors := failures_of_run(self._instance, run_id)):
                    context.log.error(in_words(errors))  # Dagster's own event buries it under a stack trace.
                    with suppress(Exception):  # A full disk, say, also keeps us from the record.
                        record_failure(self.home, self._key, errors, self._run.job_name, lambda: self.source)
                show_current_release(self._instance, self.home, self.asset_key)

    @property
    def home(self) -> Home:
        return Home(Path(self.path))

    def asset_key(self, *path: str) -> dg.AssetKey:
        return dg.AssetKey([self.key_prefix, *path] if self.key_prefix else path)

    @property
    def is_promotion(self) -> bool:
        return self._run.job_name == prefixed(PROMOTE, self.key_prefix)

    @property
    def key(self) -> str:
        if self._key is None:
            raise UsageError("Choose one extract (partition) to run.")
        return self._key

    @property
    def work(self) -> Path:
        return work.claim(self.home, self.key)

    @property
    def source(self) -> Source:
        """The files and settings as they were when the run first looked at them."""
        self._source = self._source or self.source_now()
        return self._source

    def source_now(self) -> Source:
        if self.is_promotion:
            return source_of_release(self.home, self.key)
        start = self.options.history_from
        return source_of_files(self.home, self.key, parse_date(start, "start of the history") if start else None)

    @property
    def options(self) -> BuildOptions:
        resources = cast(dict, self._run.run_config.get("resources", {}))
        return BuildOptions(**resources.get("build", {}).get("config", {}))

    def scheduler(self) -> str:
        """The address of the run's cluster, if it has one whose workers share the extract and the work folder."""
        if self._scheduler is None:
            address = self.options.scheduler or self.source.settings.resources.scheduler
            self._scheduler = address if address and self._is_shared_with(address) else ""
        return self._scheduler

    def _is_shared_with(self, address: str) -> bool:
        extract, folder = from_key(self.home, self.key).path, self.work / work.SLICES
        folder.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder) as probe:  # The folder itself might be a copy of ours.
            if is_shared(address, extract, Path(probe.name)):
                return True
        dg.get_dagster_logger().warning(
            f"Warning: the workers get only the fits, because not all can read {extract} and write in {self.work}."
        )
        return False

    @property
    def has_switched_since_launch(self) -> bool:
        """Whether another release became current while this run was queued, or waited for the lock."""
        record = self._instance.get_run_record_by_id(self._run.run_id)
        link = self.home.current
        return bool(record and link.is_symlink() and link.lstat().st_mtime > record.create_timestamp.timestamp() + 1)

    def _adopt_a_partition(self) -> str | None:
        """A promotion is about the current release's extract. A single check, which the UI launches without a
        partition, is about the extract that was loaded last, whose result its page shows."""
        key = None
        if self.is_promotion:
            key = require_release(self.home).extract
        elif self._run.asset_check_selection and not self._run.asset_selection:
            event = self._instance.get_latest_materialization_event(self.asset_key("extract_files"))
            key = event.asset_materialization.partition if event and event.asset_materialization else None
        if key:
            self._instance.add_run_tags(self._run.run_id, {PARTITION_TAG: key})
            cast(dict, self._run.tags)[PARTITION_TAG] = key  # The steps take their partition from this copy of the run.
        return key
