"""What all assets share: their lineage and stamps, and how a failure reaches the user."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import dagster as dg

from orchestration.build import Build
from orchestration.errors import DataError, HomeError, UsageError
from orchestration.stamps import Stamps

FILES = "extract_files"


@dataclass
class Lineage:
    """Every step, dbt node and blocking dbt test, with its parents and the asset that reruns it."""

    parents: dict[str, list[str]] = field(default_factory=lambda: {FILES: []})
    assets: dict[str, str] = field(default_factory=lambda: {FILES: FILES})
    data_steps: set[str] = field(default_factory=lambda: {FILES})

    def stamps(self, build: Build) -> Stamps:
        parents = self.parents
        if build.from_release:
            parents = {step: [p for p in own if p not in self.data_steps] for step, own in parents.items()}
        return Stamps(
            build.work, parents, lambda step: build.data_basis if step in self.data_steps else build.model_basis
        )

    def begin(self, build: Build, steps: list[str]) -> Stamps:
        """Refuse to run on stale inputs; and from here until they succeed, these steps are stale themselves."""
        stamps = self.stamps(build)
        if stale := stamps.stale_ancestors(steps):
            raise HomeError(
                f"Nothing was built or published: some assets of {build.key} are missing, failed a check, or were made "
                "from other files, settings or another model. Materialise these first: "
                f"{', '.join(dict.fromkeys(self.assets[step] for step in stale))}."
            )
        stamps.remove(steps)
        return stamps

    def rebase(self, build: Build) -> None:
        """After publishing, these results are the current release's, so single assets can be rerun on them."""
        after = self.stamps(Build(build.home, build.key, from_release=build.from_release))
        after.put(step for step in after.stamped() if step not in self.data_steps)


@contextmanager
def reported(build: Build, against_release: bool = False) -> Iterator[None]:
    """Notes a failure in the home's record, and shows those that are the user's to fix as plain sentences."""
    try:
        yield
    except Exception as error:
        if build.publishes:
            # The record may be out of reach for the very same reason, such as a full disk or broken settings.
            with suppress(Exception):
                compared = build.current.id if against_release and build.current else ""
                build.record("rejected" if isinstance(error, DataError) else "failed", compared, str(error))
        if not isinstance(error, DataError | UsageError | HomeError):
            raise
        raise dg.Failure(str(error), metadata={"cause": type(error).__name__}, allow_retries=False) from None
