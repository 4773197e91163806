"""Which steps of a work folder are up to date.

Dagster's checks block only within one run, and an engineer may materialise any subset of assets. So each step that
succeeds, checks included, leaves a stamp, and a step runs only on ancestors whose stamps are in order.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path


class Stamps:
    def __init__(self, work: Path, parents: Mapping[str, Iterable[str]], basis_of: Callable[[str], str]) -> None:
        """`basis_of` gives the digest of everything outside the work folder that a step's result depends on."""
        self.path, self.parents, self.basis_of = work / "stamps.json", parents, basis_of

    def put(self, steps: Iterable[str]) -> None:
        stamps = self._read()
        for step in steps:
            stamps.pop(step, None)  # The file keeps the order in which the steps ran.
            stamps[step] = self.basis_of(step)
        self._write(stamps)

    def remove(self, steps: Iterable[str]) -> None:
        gone = set(steps)
        self._write({step: basis for step, basis in self._read().items() if step not in gone})

    def stamped(self) -> list[str]:
        return list(self._read())

    def stale_ancestors(self, steps: Iterable[str]) -> list[str]:
        """Those that are missing, were made from something else, or ran before one of their own parents did."""
        stamps, running = self._read(), set(steps)
        order = {step: position for position, step in enumerate(stamps)}
        stale: list[str] = []

        @cache
        def is_fresh(step: str) -> bool:
            parents = [is_fresh(p) and order[p] < order.get(step, -1) for p in self.parents[step]]
            fresh = step not in running and step in stamps and stamps[step] == self.basis_of(step) and all(parents)
            if not fresh and step not in running:
                stale.append(step)
            return fresh

        for step in sorted(running):
            is_fresh(step)
        return stale

    def _read(self) -> dict[str, str]:
        return json.loads(self.path.read_bytes()) if self.path.exists() else {}

    def _write(self, stamps: dict[str, str]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_suffix(".new")
        draft.write_text(json.dumps(stamps))
        draft.replace(self.path)
