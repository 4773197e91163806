"""Runs `dbt build` for Dagster: its nodes become assets and checks, and its results become their events."""

import io
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path
from typing import Any

import dagster as dg
from dagster_dbt import DagsterDbtTranslator, DagsterDbtTranslatorSettings, DbtCliInvocation
from duckdb import DuckDBPyConnection
from packaging.version import Version

from orchestration import sql
from orchestration.defs.metadata import PREVIEW_ROWS, table_metadata
from orchestration.errors import ContinuityError, DataError, HomeError
from orchestration.home.releases.frames import to_frame
from orchestration.home.work import DATABASE
from orchestration.warehouse.failures import EXAMPLES, describe_failure
from orchestration.warehouse.project import Project
from orchestration.warehouse.slices import use_scheduler

Event = dg.AssetMaterialization | dg.AssetCheckEvaluation
LISTED_IN_A_WARNING = 50
OPTIONS = [
    *("--log-format", "json", "--log-format-file", "text", "--log-level-file", "info", "--no-write-json"),
    # Exactly the assets and checks that Dagster selected. Unit tests belong to the test suite.
    *("--indirect-selection", "empty", "--exclude-resource-type", "unit_test"),
]


def check_fields(check: dg.AssetCheckEvaluation, **changes: object) -> dict[str, Any]:
    names = ("passed", "asset_key", "check_name", "metadata", "severity", "description")
    return {name: getattr(check, name) for name in names} | changes


class Translator(DagsterDbtTranslator):
    """Keys are schema and table, groups are the layers, and every source is the extract."""

    def __init__(self, asset_key: Callable[..., dg.AssetKey]) -> None:
        super().__init__(
            DagsterDbtTranslatorSettings(enable_duplicate_source_asset_keys=True, enable_source_metadata=False)
        )
        self.asset_key = asset_key

    def get_asset_key(self, dbt_resource_props: Mapping[str, Any]) -> dg.AssetKey:
        if dbt_resource_props["resource_type"] == "source":
            return self.asset_key("extract_files")
        return self.asset_key(dbt_resource_props["schema"], dbt_resource_props["alias"])

    def get_group_name(self, dbt_resource_props: Mapping[str, Any]) -> str | None:
        return dbt_resource_props["schema"]


class DbtRunner:
    """In place of `DbtCliResource`, which starts dbt twice, the first time to ask the network for updates."""

    def __init__(self, project: Project, asset_key: Callable[..., dg.AssetKey]) -> None:
        self.project, self.translator = project, Translator(asset_key)

    @property
    def final_tables(self) -> list[dg.AssetKey]:
        """Those that are published, or that nothing else in dbt builds on; without the key prefix."""
        tables = self.project.tables
        used = {parent for id_ in tables for parent in self.project.manifest["parent_map"][id_]}
        last = [node for id_, node in tables.items() if id_ not in used or node["schema"] == "gold"]
        return [dg.AssetKey([node["schema"], node["alias"]]) for node in last]

    def build(self, work: Path, selected: Set[str], scheduler: str) -> Iterator[Event]:
        """The events come once dbt has ended, because until then nobody else can read the database."""
        use_scheduler(work, scheduler)
        events, errors = self._run(work, selected)
        with sql.connect(work / DATABASE, read_only=True) as db:
            described = {id_: self._described(db, self.project.manifest["nodes"][id_], e) for id_, e in events.items()}
        # Tables first, because a check counts only if it is later than its asset.
        yield from sorted(described.values(), key=lambda event: isinstance(event, dg.AssetCheckEvaluation))
        checks = [event for event in described.values() if isinstance(event, dg.AssetCheckEvaluation)]
        failed = [check for check in checks if not check.passed and check.severity == dg.AssetCheckSeverity.ERROR]
        if problems := sorted(check.description for check in failed if check.description):
            tests = [self.project.tests[id_] for id_, event in described.items() if event in failed]
            kind = ContinuityError if any(t["config"]["meta"].get("rests_on_history") for t in tests) else DataError
            raise kind("\n\n".join([*problems, f"The failing rows are in the schema audit of {work / DATABASE}."]))
        if failed or selected - events.keys():
            raise HomeError(
                "\n".join(["dbt could not build everything.", *errors, f"Its log is {work / 'dbt/dbt.log'}."])
            )

    def _run(self, work: Path, selected: Set[str]) -> tuple[dict[str, Event], list[str]]:
        manifest, events, errors = self.project.manifest, {}, []
        names = sorted(".".join(manifest["nodes"][id_]["fqn"]) for id_ in selected)
        # dagster-dbt copies dbt's log to stdout. It is in the work folder as well.
        with (
            self.project.running(work, "build", *OPTIONS, "--select", *names) as process,
            redirect_stdout(io.StringIO()),
        ):
            invocation = DbtCliInvocation(
                process=process,
                manifest=manifest,
                dagster_dbt_translator=self.translator,
                project_dir=work,
                target_path=work / "dbt",
                raise_on_error=False,
                cli_version=Version(version("dbt-core")),
            )
            for message in invocation.stream_raw_events():
                if message.raw_event["info"]["name"] in ("RunResultError", "MainEncounteredError"):
                    errors.append(message.raw_event["info"]["msg"])
                for event in message.to_default_asset_events(manifest, self.translator):
                    if isinstance(event, Event):
                        events[message.raw_event["data"]["node_info"]["unique_id"]] = event
        return events, errors

    def _described(self, db: DuckDBPyConnection, node: dict, event: Event) -> Event:
        if isinstance(event, dg.AssetMaterialization):
            table = db.table(f"{sql.name(node['schema'])}.{sql.name(node['alias'])}")
            # The other layers hold birth numbers and counterparty accounts, so only gold shows rows.
            rows = to_frame(table.limit(PREVIEW_ROWS if node["schema"] == "gold" else 0).to_arrow_table())
            descriptions = {name: column["description"] for name, column in node["columns"].items()}
            shown = table_metadata(rows, descriptions, rows=table.count("*").fetchall()[0][0])
            return dg.AssetMaterialization(event.asset_key, metadata={**event.metadata, **shown})
        if event.passed or event.metadata["status"].value in ("error", "skipped"):  # Then it has stored no rows.
            return event
        examples = LISTED_IN_A_WARNING if event.severity == dg.AssetCheckSeverity.WARN else EXAMPLES
        return dg.AssetCheckEvaluation(**check_fields(event, description=describe_failure(db, node, examples)))
