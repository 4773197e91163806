"""The gate before publishing.

Dagster's checks block only within one run, and an engineer may materialise any subset of assets. So the gate reads in
Dagster's event log what has happened to a partition over all its runs.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache

import dagster as dg

from orchestration.defs.instance import PARTITION_TAG
from orchestration.errors import OutOfDateError

EVENTS = {dg.DagsterEventType.ASSET_MATERIALIZATION, dg.DagsterEventType.ASSET_CHECK_EVALUATION}
DATA_VERSION_TAG = "dagster/data_version"


class Gate:
    def __init__(self, assets: Sequence[dg.AssetsDefinition], sql_layers: Set[dg.AssetKey]) -> None:
        self.parents = {spec.key: {dep.asset_key for dep in spec.deps} for each in assets for spec in each.specs}
        self.checks = [spec.key for each in assets for spec in each.check_specs if spec.blocking]
        self.sql_layers = sql_layers

    def outdated(
        self,
        instance: dg.DagsterInstance,
        partition: str,
        asset: dg.AssetKey,
        versions: Mapping[dg.AssetKey, str],
        with_sql_layers: bool = True,
    ) -> list[dg.AssetKey]:
        """The ancestors of `asset` that it cannot rest on, upstream first.

        An ancestor is sound if it was materialised after all its parents, which are sound, and has passed its blocking
        checks since. One that is named in `versions` must also have that data version.
        """
        made, version_of, results = _history(instance, partition)
        left_out = set() if with_sql_layers else self.sql_layers
        unsound: list[dg.AssetKey] = []

        @cache
        def is_sound(key: dg.AssetKey) -> bool:
            parents = [is_sound(parent) and made[parent] <= made.get(key, 0) for parent in parents_of(key)]
            since = {
                c: has_passed
                for c, (at, has_passed) in results.items()
                if c.asset_key == key and at >= made.get(key, 0)
            }
            # A host's own blocking checks are known only by their results.
            checks = [*since.values(), *(check in since for check in self.checks if check.asset_key == key)]
            sound = key in made and all(parents + checks) and versions.get(key, version_of[key]) == version_of[key]
            if not sound:
                unsound.append(key)
            return sound

        def parents_of(key: dg.AssetKey) -> list[dg.AssetKey]:
            return sorted(self.parents[key] - left_out)

        for parent in parents_of(asset):
            is_sound(parent)
        return unsound


def refuse(partition: str, outdated: Sequence[dg.AssetKey]) -> OutOfDateError:
    return OutOfDateError(
        f"Nothing was built or published: some assets of {partition} are missing, failed a check, or were made from "
        "other files, settings or another release. Materialise these first: "
        f"{', '.join(key.to_user_string() for key in outdated)}."
    )


def _history(
    instance: dg.DagsterInstance, partition: str
) -> tuple[dict[dg.AssetKey, float], dict[dg.AssetKey, str | None], dict[dg.AssetCheckKey, tuple[float, bool]]]:
    """When each asset was last materialised and with which data version, and each blocking check's last result."""
    made, version_of, results = {}, {}, {}
    for entry in sorted(_entries(instance, partition), key=lambda entry: entry.timestamp):
        if event := entry.asset_materialization:
            made[event.asset_key], version_of[event.asset_key] = (
                entry.timestamp,
                (event.tags or {}).get(DATA_VERSION_TAG),
            )
            continue
        check = entry.get_dagster_event().event_specific_data
        if isinstance(check, dg.AssetCheckEvaluation) and check.blocking is not False:
            results[check.asset_check_key] = entry.timestamp, check.passed or check.severity.value == "WARN"
    return made, version_of, results


def _entries(instance: dg.DagsterInstance, partition: str) -> Iterator[dg.EventLogEntry]:
    for run_id in instance.get_run_ids(dg.RunsFilter(tags={PARTITION_TAG: partition})):
        yield from instance.all_logs(run_id, of_type=EVENTS)
