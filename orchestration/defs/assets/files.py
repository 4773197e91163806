"""The first asset: an extract's files, found, checked for shape and loaded as text."""

from dataclasses import asdict
from typing import Any

import dagster as dg
import pandas as pd

from orchestration.defs.metadata import markdown
from orchestration.defs.resources import HomeResource
from orchestration.extracts.load import load_source

DESCRIPTION = "The eight files of an extract, read as text into a fresh work database."


@dg.multi_asset(specs=[dg.AssetSpec("extract_files", description=DESCRIPTION, group_name="extract", kinds={"file"})])
def read_the_files(berka_home: HomeResource) -> dg.MaterializeResult:
    version = dg.DataVersion(berka_home.source.features_version)
    return dg.MaterializeResult(metadata=load_files(berka_home), data_version=version)


def load_files(berka_home: HomeResource) -> dict[str, Any]:
    """Returns the metadata of the materialisation."""
    source = berka_home.source  # Hashed before the files are read, so that a change while we read shows later.
    parts = load_source(berka_home.home, source, berka_home.options.accept_changes, berka_home.scheduler())
    loaded = pd.DataFrame(map(asdict, parts))
    return {
        "dagster/row_count": int(loaded.row_count.sum()),
        "files": markdown(loaded[["table_name", "file_name", "row_count"]]),
        "sha256": dg.MetadataValue.json(source.hashes),
    }
