"""The first asset: an extract's files, found, checked for shape and loaded as text."""

from dataclasses import asdict

import dagster as dg
import pandas as pd

from orchestration.build import Build
from orchestration.defs.assets.framework import FILES, Lineage, reported
from orchestration.defs.assets.metadata import markdown
from orchestration.defs.instance import EXTRACTS
from orchestration.errors import UsageError
from orchestration.extracts.find import find_files
from orchestration.extracts.load import load_extract
from orchestration.home.work import clear


def files_asset(lineage: Lineage) -> dg.AssetsDefinition:
    @dg.asset(
        name=FILES, group_name="extract", kinds={"file"}, partitions_def=EXTRACTS, required_resource_keys={"build"}
    )
    def extract_files(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        """The eight files of an extract, read as text into a fresh work database."""
        build: Build = context.resources.build
        with reported(build):
            build.progress(FILES)
            hashes = build.hashes  # Before the files are read, so that a change while we read shows later.
            found = find_files(build.extract.path, build.settings)
            if build.home.demo_marker.exists() and not found.is_synthetic:
                raise UsageError(f"{build.home.path} is the demo's home. Give real data a home of its own with --home.")
            clear(build.work)
            loaded = pd.DataFrame(map(asdict, load_extract(found, build.settings, build.extract.cut, build.work)))
            lineage.stamps(build).put([FILES])
        return dg.MaterializeResult(
            metadata={
                "path": dg.MetadataValue.path(build.extract.path),
                "synthetic": found.is_synthetic,
                "dagster/row_count": int(loaded.row_count.sum()),
                "files": markdown(loaded[["table_name", "file_name", "row_count"]]),
                "sha256": dg.MetadataValue.json(hashes),
            }
        )

    return extract_files
