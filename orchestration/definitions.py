"""The code location that `berka ui` loads. `BERKA_HOME` names the home."""

import dagster as dg

from orchestration.home import Home
from orchestration.pipeline import build_definitions


@dg.definitions
def defs() -> dg.Definitions:
    return build_definitions(Home.locate())
