"""The pipeline as Dagster definitions: for `berka ui`, for the command line, and for a deployment of your own."""

from pathlib import Path

import dagster as dg

from orchestration.defs.factory import definitions_for
from orchestration.home import Home


def build_definitions(home: Path | str, key_prefix: str | None = None) -> dg.Definitions:
    """The assets, checks, jobs, sensors and schedule for the home at this path.

    They set no executor and no logger, so that they can be merged with other definitions. `key_prefix` goes before
    every asset key, and with an underscore before the names of the jobs, sensors, schedule and partitions.
    """
    return definitions_for(Home.locate(home), key_prefix)


@dg.definitions
def defs() -> dg.Definitions:
    """The code location that `berka ui` loads, for the home in `BERKA_HOME`."""
    return dg.Definitions.merge(build_definitions(Home.locate().path), dg.Definitions(executor=dg.in_process_executor))
