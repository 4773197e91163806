"""The code location that `berka ui` loads. `BERKA_HOME` names the home."""

import dagster as dg

from orchestration.defs.pipeline import build_definitions
from orchestration.home import Home


@dg.definitions
def defs() -> dg.Definitions:
    return build_definitions(Home.locate())
