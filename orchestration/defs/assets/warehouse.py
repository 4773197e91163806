"""Bronze, silver and the gold features: the dbt project as assets, built by one `dbt build`."""

import json
from collections.abc import Generator, Iterator, Mapping
from importlib.metadata import version
from typing import Any

import dagster as dg
from dagster_dbt import DagsterDbtTranslator, DagsterDbtTranslatorSettings, DbtCliInvocation, dbt_assets
from duckdb import DuckDBPyConnection
from packaging.version import Version

from orchestration import sql
from orchestration.build import Build
from orchestration.defs.assets.framework import FILES, Lineage, reported
from orchestration.defs.assets.metadata import table_metadata
from orchestration.defs.instance import EXTRACTS
from orchestration.errors import DataError, HomeError, UsageError
from orchestration.home.releases.frames import to_frame
from orchestration.home.work import DATABASE
from orchestration.stamps import Stamps
from orchestration.warehouse import project
from orchestration.warehouse.failures import EXAMPLES, describe_failure

WARN = dg.AssetCheckSeverity.WARN
Event = dg.Output | dg.AssetCheckResult | dg.AssetObservation
LISTED_IN_A_WARNING = 50
OPTIONS = [
    *("--log-format", "json", "--log-level-file", "info", "--no-write-json"),
    # Exactly the assets and checks that Dagster selected. Unit tests belong to the test suite.
    *("--indirect-selection", "empty", "--exclude-resource-type", "unit_test"),
]


class Translator(DagsterDbtTranslator):
    """Keys are schema and table, groups are the layers, and every source is the extract."""

    def get_asset_key(self, dbt_resource_props: Mapping[str, Any]) -> dg.AssetKey:
        if dbt_resource_props["resource_type"] == "source":
            return dg.AssetKey(FILES)
        return dg.AssetKey([dbt_resource_props["schema"], dbt_resource_props["name"]])

    def get_group_name(self, dbt_resource_props: Mapping[str, Any]) -> str | None:
        return dbt_resource_props["schema"]


class Warehouse:
    def __init__(self, lineage: Lineage) -> None:
        self.lineage = lineage
        self.manifest = json.loads((project.parsed() / "manifest.json").read_bytes())
        self.nodes = {id_: node for id_, node in self.manifest["nodes"].items() if node["resource_type"] != "operation"}
        self.translator = Translator(
            DagsterDbtTranslatorSettings(enable_duplicate_source_asset_keys=True, enable_source_metadata=False)
        )

    def assets(self) -> dg.AssetsDefinition:
        @dbt_assets(
            manifest=self.manifest,
            name="dbt_build",
            dagster_dbt_translator=self.translator,
            partitions_def=EXTRACTS,
            required_resource_keys={"build"},
        )
        def dbt_build(context: dg.AssetExecutionContext) -> Iterator[Event]:
            build: Build = context.resources.build
            with reported(build):
                yield from self._build(context, build)

        self.asset_ids = {
            self.translator.get_asset_key(n): id_ for id_, n in self.nodes.items() if n["resource_type"] != "test"
        }
        self.check_ids = {spec.key: str(spec.metadata["dagster_dbt/unique_id"]) for spec in dbt_build.check_specs}
        self._add_to_lineage()
        return dbt_build

    def _add_to_lineage(self) -> None:
        owners = {id_: key for key, id_ in self.asset_ids.items()}
        owners |= {id_: check.asset_key for check, id_ in self.check_ids.items()}
        if unowned := self.nodes.keys() - owners.keys():
            raise UsageError(
                f"The dbt test {min(unowned)} belongs to no asset. Give it meta.dagster.ref, as the others have."
            )
        for id_, key in owners.items():
            self.lineage.parents[id_] = [FILES, *(node for node in self.manifest["parent_map"][id_] if node in owners)]
            self.lineage.assets[id_] = key.to_user_string()
            self.lineage.data_steps.add(id_)

    def _build(self, context: dg.AssetExecutionContext, build: Build) -> Iterator[Event]:
        selected = [self.asset_ids[key] for key in context.selected_asset_keys]
        selected += [self.check_ids[key] for key in context.selected_asset_check_keys]
        stamps = self.lineage.begin(build, selected)
        failed, errors = yield from self._stream(context, build, selected, stamps)
        with sql.connect(build.work / DATABASE, read_only=True) as db:
            results = {id_: self._explained(db, id_, event) for id_, event in failed.items()}
            yield from results.values()
            stamps.put(id_ for id_, result in results.items() if result.severity == WARN)
            built = [id_ for id_ in stamps.stamped() if id_ in selected]
            yield from (self._observe(db, id_, build) for id_ in built if self._is_main_table(id_))
        if problems := sorted(r.description for r in results.values() if r.description and r.severity != WARN):
            where = f"The failing rows are in the schema audit of {build.work / DATABASE}."
            raise DataError("\n\n".join([*problems, where]))
        if len(built) < len(selected):
            log = f"Its log is {build.work / 'dbt/dbt.log'}."
            raise HomeError("\n".join(["dbt could not build everything.", *errors, log]))

    def _stream(
        self, context: dg.AssetExecutionContext, build: Build, selected: list[str], stamps: Stamps
    ) -> Generator[Event, None, tuple[dict[str, dg.AssetCheckResult], list[str]]]:
        """Passes on what succeeds, and returns the failed checks and dbt's errors."""
        failed, errors = {}, []
        for message in self._start(context, build, selected).stream_raw_events():
            if message.raw_event["info"]["name"] in ("RunResultError", "MainEncounteredError"):
                errors.append(message.raw_event["info"]["msg"])
            for event in message.to_default_asset_events(self.manifest, self.translator, context):
                id_ = message.raw_event["data"]["node_info"]["unique_id"]
                build.progress(self.lineage.assets[id_])
                if isinstance(event, dg.AssetCheckResult) and not event.passed:
                    failed[id_] = event  # Its rows can be read only once dbt has let go of the database.
                elif isinstance(event, dg.Output | dg.AssetCheckResult):
                    stamps.put([id_])
                    yield event
        return failed, errors

    def _start(self, context: dg.AssetExecutionContext, build: Build, selected: list[str]) -> DbtCliInvocation:
        # DbtCliResource would start dbt twice, and its first start asks the package index for updates.
        target = project.prepare_target(build.work)
        names = sorted(".".join(self.nodes[id_]["fqn"]) for id_ in selected)
        return DbtCliInvocation(
            process=project.start("build", build.work, target, *OPTIONS, "--select", *names),
            manifest=self.manifest,
            dagster_dbt_translator=self.translator,
            project_dir=build.work,
            target_path=target,
            raise_on_error=False,
            context=context,
            cli_version=Version(version("dbt-core")),
        )

    def _explained(self, db: DuckDBPyConnection, id_: str, event: dg.AssetCheckResult) -> dg.AssetCheckResult:
        if event.metadata["status"].value == "error":  # The test itself did not run.
            return event
        examples = LISTED_IN_A_WARNING if event.severity == WARN else EXAMPLES
        return event._replace(description=describe_failure(db, self.nodes[id_], examples))

    def _is_main_table(self, id_: str) -> bool:
        return self.nodes[id_]["resource_type"] == "model" and self.nodes[id_]["schema"] != "bronze"

    def _observe(self, db: DuckDBPyConnection, id_: str, build: Build) -> dg.AssetObservation:
        node = self.nodes[id_]
        table = db.table(f"{node['schema']}.{node['alias']}")
        # Silver holds birth dates and counterparty accounts, so only gold shows rows.
        rows = to_frame(table.limit(10 if node["schema"] == "gold" else 0).to_arrow_table())
        descriptions = {name: column["description"] for name, column in node["columns"].items()}
        metadata = table_metadata(rows, descriptions, rows=table.count("*").fetchall()[0][0])
        return dg.AssetObservation(self.translator.get_asset_key(node), partition=build.key, metadata=metadata)
