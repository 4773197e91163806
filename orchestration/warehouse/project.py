"""A home's dbt project: ours together with the user's own models, put together and parsed once in the user's cache."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from orchestration.config import package
from orchestration.config.descriptions import GoldTable, gold_tables
from orchestration.config.features import gold_models
from orchestration.errors import UsageError
from orchestration.home import Home
from orchestration.warehouse.process import start_dbt

PARSE_FILES = ("partial_parse.msgpack", "manifest.json")


@dataclass(frozen=True)
class Project:
    folder: Path
    digest: str

    @cached_property
    def manifest(self) -> dict[str, Any]:
        manifest = json.loads((self.folder / "manifest.json").read_bytes())
        for node in manifest["nodes"].values():
            if node["resource_type"] == "test":
                _make_a_check(node, manifest)
        return manifest

    @property
    def tables(self) -> dict[str, dict]:
        """The models and seeds that are built as a table or a view."""
        return {id_: node for id_, node in self.manifest["nodes"].items() if _is_table(node)}

    @property
    def tests(self) -> dict[str, dict]:
        return {id_: node for id_, node in self.manifest["nodes"].items() if node["resource_type"] == "test"}

    @property
    def user_gold(self) -> dict[str, GoldTable]:
        """The user's gold tables, by their names in the database."""
        added = [
            node for node in self.tables.values() if node["schema"] == "gold" and node["name"] not in gold_models()
        ]
        return {
            node["alias"]: GoldTable(node["description"], [], {n: c["description"] for n, c in node["columns"].items()})
            for node in added
        }

    def options(self, work: Path) -> dict[str, Path]:
        """Where dbt reads and writes when it runs on a work folder. The saved parse lets it skip parsing."""
        target = work / "dbt"
        target.mkdir(exist_ok=True)
        if (self.folder / PARSE_FILES[0]).exists():
            shutil.copy(self.folder / PARSE_FILES[0], target)
        return {"project-dir": self.folder, "profiles-dir": self.folder, "target-path": target, "log-path": target}

    @contextmanager
    def running(self, work: Path, verb: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
        places = [f"--{name}={path}" for name, path in self.options(work).items()]
        with start_dbt(work, [verb, *places, *arguments]) as process:
            try:
                yield process
            finally:
                process.kill()  # After an interruption it would go on, and hold the work database.


def prepare_project(home: Home) -> Project:
    digest = package.dbt_digest(home.user_dbt)
    key = package.digest(digest, version("dbt-core"), version("dbt-duckdb"), package.HERE)
    project = Project(user_cache_path("berka-pipeline", ensure_exists=True) / f"project-{key}", digest)
    if not (project.folder / "manifest.json").exists():
        with FileLock(project.folder.with_suffix(".lock")):
            if not (project.folder / "manifest.json").exists():
                _assemble(project.folder, home.user_dbt)
                _parse(project, home)
    if taken := sorted(project.user_gold.keys() & gold_tables().keys()):
        raise UsageError(f"{home.user_dbt} has a gold model {taken[0]}, which is one of berka's tables. Rename it.")
    return project


def _assemble(folder: Path, user_dbt: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)  # What a parse that failed has left.
    ours = package.built_in_dbt_files()
    for root, files in ((package.DBT_PROJECT, ours), (user_dbt, package.dbt_files(user_dbt))):
        for file in files:
            copy = folder / file.relative_to(root)
            if copy.exists():
                raise UsageError(f"{file} has the name of one of berka's own files. Rename it.")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _parse(project: Project, home: Home) -> None:
    with tempfile.TemporaryDirectory(dir=project.folder) as scratch:
        with project.running(Path(scratch), "parse", "--no-use-colors", "--quiet") as process:
            said = process.communicate()[0].decode()
        if process.returncode:
            raise UsageError(f"The dbt project, with the files in {home.user_dbt}, does not parse:\n{said}")
        for name in PARSE_FILES:
            Path(scratch, "dbt", name).replace(project.folder / name)


def _is_table(node: dict) -> bool:
    return node["resource_type"] in ("model", "seed") and node["config"]["materialized"] != "ephemeral"


def _make_a_check(test: dict, manifest: dict) -> None:
    """dagster-dbt runs a test only if it is the child of one table, and takes its description from `meta`."""
    nodes, id_ = manifest["nodes"], test["unique_id"]
    parents = [parent for parent in test["depends_on"]["nodes"] if parent in nodes and _is_table(nodes[parent])]
    if "dagster" not in test["config"]["meta"] and test.get("attached_node") not in parents:
        # A test of a source or an ephemeral model has no table, and guards the features.
        owner = parents[0] if parents else "model.berka.customer_behavior_features"
        test["config"]["meta"]["dagster"] = {"ref": {"name": nodes[owner]["name"]}}
        manifest["child_map"][owner] = list({*manifest["child_map"][owner], id_})
    manifest["parent_map"][id_] = parents
    generic = (test.get("test_metadata") or {}).get("name", "")
    built_in = {"unique": "No value is repeated.", "not_null": "No value is missing."}.get(generic)
    general = manifest["macros"].get(f"macro.berka.test_{generic}", {}).get("description") or built_in
    test["meta"] = {"description": test["description"] or general, **test["meta"]}
