"""The jobs: four selections of the assets, and the rollback."""

from collections.abc import Set
from typing import Any

import dagster as dg
from pydantic import Field

from orchestration.defs.names import FEATURES, PROMOTE, PUBLISH, REMODEL, ROLLBACK, prefixed
from orchestration.defs.resources import HomeResource
from orchestration.home.releases.ancestry import require_release
from orchestration.home.releases.switch import roll_back

# A process per step would spend seconds on imports. The fits within a step run in parallel instead.
EXECUTOR = dg.in_process_executor


class RollbackConfig(dg.Config):
    to: str = Field(default="", description="An earlier release's id or number. Empty, the one before the current.")


@dg.op
def return_to_an_earlier_release(
    context: dg.OpExecutionContext, config: RollbackConfig, berka_home: HomeResource
) -> None:
    seen = None if berka_home.has_switched_since_launch else require_release(berka_home.home)
    context.log.info(f"The current release is {roll_back(berka_home.home, seen, config.to or None).id}.")


def jobs_of(assets: Set[dg.AssetKey], sql_layers: Set[dg.AssetKey], key_prefix: str | None) -> list[Any]:
    selections = {
        PUBLISH: (assets, "From an extract's files to a release."),
        FEATURES: (sql_layers, "Bronze, silver and the gold features, with their checks. Publishes nothing."),
        REMODEL: (assets - sql_layers, "From features that are already built to a release."),
        PROMOTE: (assets - sql_layers, "Publishes the current release's features with the candidate model."),
    }

    @dg.job(name=prefixed(ROLLBACK, key_prefix), executor_def=EXECUTOR)
    def rollback() -> None:
        """Returns to the release before the current one, and to its model."""
        return_to_an_earlier_release()

    asset_jobs = [
        dg.define_asset_job(prefixed(name, key_prefix), sorted(keys), description=text, executor_def=EXECUTOR)
        for name, (keys, text) in selections.items()
    ]
    return [*asset_jobs, rollback]
