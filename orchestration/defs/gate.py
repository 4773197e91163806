"""The gate before publishing.

Dagster's checks block only within one run, and an engineer may materialise any subset of assets. So the gate reads in
Dagster's event log what has happened to a partition over all its runs.
"""

from collections.abc import Mapping, Sequence, Set
from functools import cache

import dagster as dg

from orchestration.defs.instance import PARTITION_TAG
from orchestration.defs.io_manager import stored_by
from orchestration.defs.resources import HomeResource
from orchestration.errors import OutOfDateError

EVENTS = {dg.DagsterEventType.ASSET_MATERIALIZATION, dg.DagsterEventType.ASSET_CHECK_EVALUATION}
DATA_VERSION_TAG = "dagster/data_version"


class Gate:
    def __init__(self, assets: Sequence[dg.AssetsDefinition], sql_layers: Set[dg.AssetKey]) -> None:
        self.parents = {spec.key: {dep.asset_key for dep in spec.deps} for each in assets for spec in each.specs}
        self.checks = {spec.key for each in assets for spec in each.check_specs if spec.blocking}
        self.sql_layers = sql_layers

    def require(
        self,
        instance: dg.DagsterInstance,
        berka_home: HomeResource,
        asset: str,
        versions: Mapping[str, str],
        with_sql_layers: bool = True,
    ) -> None:
        """Raises unless every ancestor of `asset` is up to date, and those in `versions` have that data version."""
        history = _History(instance, berka_home.key)
        expected = {berka_home.asset_key(name): version for name, version in versions.items()}
        outdated: list[dg.AssetKey] = []

        def parents(key: dg.AssetKey) -> list[dg.AssetKey]:
            return sorted(self.parents[key] - (set() if with_sql_layers else self.sql_layers))

        @cache
        def is_up_to_date(key: dg.AssetKey) -> bool:
            are_parents_up_to_date = [is_up_to_date(parent) for parent in parents(key)]  # A list, to visit them all.
            event = history.latest.get(key)
            if (
                event is not None
                and all(are_parents_up_to_date)
                and all(history.latest[parent].timestamp <= event.timestamp for parent in parents(key))
                and (key not in expected or expected[key] == history.versions[key])
                # A run that was deleted, or that belongs to another instance, may have stored something else since.
                and stored_by(berka_home.work, key) in (None, event.run_id)
                and history.has_passed_since(event, {check for check in self.checks if check.asset_key == key})
            ):
                return True
            outdated.append(key)
            return False

        for parent in parents(berka_home.asset_key(asset)):
            is_up_to_date(parent)
        if outdated:
            raise out_of_date_error(berka_home.key, outdated)


def out_of_date_error(partition: str, outdated: Sequence[dg.AssetKey]) -> OutOfDateError:
    return OutOfDateError(
        f"Nothing was built or published: some assets of {partition} are missing, failed a check, or were made from "
        "other files, settings or another release. Materialise these first: "
        f"{', '.join(key.to_user_string() for key in outdated)}."
    )


class _History:
    """The latest materialisation of each asset of a partition, and the latest result of each blocking check."""

    def __init__(self, instance: dg.DagsterInstance, partition: str) -> None:
        self.latest: dict[dg.AssetKey, dg.EventLogEntry] = {}
        self.versions: dict[dg.AssetKey, str | None] = {}
        self.results: dict[dg.AssetCheckKey, tuple[float, bool]] = {}
        runs = instance.get_run_ids(dg.RunsFilter(tags={PARTITION_TAG: partition}))
        entries = [entry for run_id in runs for entry in instance.all_logs(run_id, of_type=EVENTS)]
        for entry in sorted(entries, key=lambda entry: entry.timestamp):
            check = entry.get_dagster_event().event_specific_data
            if made := entry.asset_materialization:
                self.latest[made.asset_key] = entry
                self.versions[made.asset_key] = (made.tags or {}).get(DATA_VERSION_TAG)
            elif isinstance(check, dg.AssetCheckEvaluation) and check.blocking is not False:
                self.results[check.asset_check_key] = entry.timestamp, check.passed or check.severity.value == "WARN"

    def has_passed_since(self, event: dg.EventLogEntry, required: Set[dg.AssetCheckKey]) -> bool:
        """The required checks, and any other that ran on the asset: a host's own are known only by their results."""
        assert event.asset_materialization
        results = {
            check: passed
            for check, (time, passed) in self.results.items()
            if check.asset_key == event.asset_materialization.asset_key and time >= event.timestamp
        }
        return required <= results.keys() and all(results.values())
