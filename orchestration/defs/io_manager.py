"""Passes results from asset to asset through the extract's work folder."""

import pickle
from pathlib import Path
from typing import Any

import dagster as dg

from orchestration.config.descriptions import gold_tables
from orchestration.defs.metadata import gold_metadata
from orchestration.defs.resources import HomeResource
from orchestration.errors import OutOfDateError

IO_MANAGER = "berka_io"


class WorkFolderIOManager(dg.IOManager):
    def __init__(self, berka_home: HomeResource) -> None:
        self.berka_home = berka_home
        self.in_memory: dict[dg.AssetKey, Any] = {}

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        key = context.asset_key
        path = _path(self.berka_home.work, key)
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as file:
            file.write(f"{context.run_id}\n".encode())
            pickle.dump(obj, file, pickle.HIGHEST_PROTOCOL)
        self.in_memory[key] = obj
        if key.path[-1] in gold_tables():
            context.add_output_metadata(gold_metadata(key.path[-1], obj))

    def load_input(self, context: dg.InputContext) -> Any:
        key = context.asset_key
        if key not in self.in_memory:
            path = _path(self.berka_home.home.work / self.berka_home.key, key)
            try:
                self.in_memory[key] = pickle.loads(path.read_bytes().partition(b"\n")[2])
            except (FileNotFoundError, EOFError, pickle.UnpicklingError, ImportError, AttributeError):
                raise OutOfDateError(
                    f"{self.berka_home.key} has no usable {key.to_user_string()}. Materialise that first."
                ) from None
        return self.in_memory[key]


def stored_by(work: Path, key: dg.AssetKey) -> str | None:
    """The run that wrote an asset's file, which names it in its first line."""
    if not _path(work, key).exists():
        return None
    with _path(work, key).open("rb") as file:
        return file.readline().strip().decode(errors="replace")


def _path(work: Path, key: dg.AssetKey) -> Path:
    return work / "steps" / f"{'-'.join(key.path)}.pickle"


@dg.io_manager(required_resource_keys={"berka_home"}, description="Pickles in the extract's work folder.")
def work_folder_io_manager(context: dg.InitResourceContext) -> WorkFolderIOManager:
    return WorkFolderIOManager(context.resources.berka_home)
