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
        with self._path(key).open("wb") as file:
            pickle.dump(obj, file, pickle.HIGHEST_PROTOCOL)
        self.in_memory[key] = obj
        if key.path[-1] in gold_tables():
            context.add_output_metadata(gold_metadata(key.path[-1], obj))

    def load_input(self, context: dg.InputContext) -> Any:
        key = context.asset_key
        if key not in self.in_memory:
            try:
                self.in_memory[key] = pickle.loads(self._path(key).read_bytes())
            except (FileNotFoundError, EOFError, pickle.UnpicklingError, ImportError, AttributeError):
                raise OutOfDateError(
                    f"{self.berka_home.key} has no usable {key.to_user_string()}. Materialise that first."
                ) from None
        return self.in_memory[key]

    def _path(self, key: dg.AssetKey) -> Path:
        folder = self.berka_home.work / "steps"
        folder.mkdir(exist_ok=True)
        return folder / f"{key.path[-1]}.pickle"


@dg.io_manager(required_resource_keys={"berka_home"}, description="Pickles in the extract's work folder.")
def work_folder_io_manager(context: dg.InitResourceContext) -> WorkFolderIOManager:
    return WorkFolderIOManager(context.resources.berka_home)
