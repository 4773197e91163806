"""`@step` declares a modelling asset as a plain function, and `@blocking` and `@warning` its checks.

A function's parameters name what it needs: `build`, or the value of an earlier step. A check may also ask for its own
step's value, and for `table`. A step that has the name of a gold table gets that table's grain check and descriptions.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import dagster as dg
import pandas as pd

from orchestration.build import Build
from orchestration.config.descriptions import gold_tables
from orchestration.defs.assets.framework import Lineage, reported
from orchestration.defs.assets.metadata import table_metadata
from orchestration.defs.instance import EXTRACTS
from orchestration.errors import DataError
from orchestration.workers import workers


@dataclass(frozen=True)
class Result:
    table: pd.DataFrame | None = None
    value: Any = None
    """What later steps receive, if not the table."""
    figures: dict[str, Any] = field(default_factory=dict)

    @property
    def passed_on(self) -> Any:
        return self.table if self.value is None else self.value


@dataclass(frozen=True)
class Finding:
    passed: bool
    expected: str
    actual: str
    advice: str = ""

    def __str__(self) -> str:
        return f"Expected {self.expected}, but found {self.actual}. {self.advice}".strip()


@dataclass(frozen=True)
class Check:
    name: str
    description: str | None
    test: Callable[..., Finding]
    blocks: bool


def blocking(test: Callable[..., Finding]) -> Check:
    return Check(test.__name__, inspect.getdoc(test), test, blocks=True)


def warning(test: Callable[..., Finding]) -> Check:
    return Check(test.__name__, inspect.getdoc(test), test, blocks=False)


@dataclass
class Step:
    name: str
    group: str
    compute: Callable[..., Result]
    checks: list[Check]
    after: Sequence[str]
    fits: bool

    @property
    def key(self) -> dg.AssetKey:
        return dg.AssetKey(["gold", self.name] if self.name in gold_tables() else self.name)

    @property
    def needs(self) -> list[str]:
        asked = [
            name for f in (self.compute, *(c.test for c in self.checks)) for name in inspect.signature(f).parameters
        ]
        return [name for name in dict.fromkeys([*asked, *self.after]) if name not in ("build", "table", self.name)]


STEPS: dict[str, Step] = {}


def step(
    group: str, checks: Sequence[Check] = (), after: Sequence[str] = (), fits: bool = False
) -> Callable[[Callable[..., Result]], Step]:
    """`after` names steps or dbt models that it needs without taking their value. `fits` gives it the workers."""

    def declare(compute: Callable[..., Result]) -> Step:
        name = compute.__name__
        grain = [_grain_check(name)] if name in gold_tables() else []
        STEPS[name] = Step(name, group, compute, [*grain, *checks], after, fits)
        return STEPS[name]

    return declare


def as_asset(step: Step, lineage: Lineage, freshness: dg.FreshnessPolicy | None = None) -> dg.AssetsDefinition:
    described = gold_tables().get(step.name)

    @dg.asset(
        key=step.key,
        description=described.description if described else inspect.getdoc(step.compute),
        deps=[STEPS[name].key if name in STEPS else dg.AssetKey(["gold", name]) for name in step.needs],
        group_name=step.group,
        kinds={"python"},
        partitions_def=EXTRACTS,
        check_specs=[
            dg.AssetCheckSpec(c.name, asset=step.key, description=c.description, blocking=c.blocks) for c in step.checks
        ],
        required_resource_keys={"build"},
        freshness_policy=freshness,
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
        build: Build = context.resources.build
        with reported(build, against_release=True):
            yield from _run(step, build, lineage)

    return asset


def _run(step: Step, build: Build, lineage: Lineage) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
    build.progress(step.name)
    stamps = lineage.begin(build, [step.name])
    with workers(build.settings.resources, build.scheduler) if step.fits else nullcontext():
        result = _call(step.compute, build)
    build.save(step.name, result)
    findings = [(check, _call(check.test, build, table=result.table)) for check in step.checks]
    outcomes = [_outcome(step, check, finding) for check, finding in findings]
    if failed := [
        f"{step.name}, check {check.name}: {finding}"
        for check, finding in findings
        if check.blocks and not finding.passed
    ]:
        yield from outcomes
        raise DataError("\n\n".join(failed))
    stamps.put([step.name])
    if step.name == "release":
        lineage.rebase(build)
    described = gold_tables().get(step.name)
    shown = {} if result.table is None else table_metadata(result.table, described.columns if described else {})
    yield dg.MaterializeResult(metadata=result.figures | shown, check_results=outcomes)


def _call(function: Callable[..., Any], build: Build, **given: Any) -> Any:
    given["build"] = build
    return function(
        *(given[n] if n in given else build.load(n).passed_on for n in inspect.signature(function).parameters)
    )


def _outcome(step: Step, check: Check, finding: Finding) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=step.key,
        check_name=check.name,
        passed=bool(finding.passed),
        severity=dg.AssetCheckSeverity.ERROR if check.blocks else dg.AssetCheckSeverity.WARN,
        description=None if finding.passed else str(finding),
        metadata={"expected": finding.expected, "actual": finding.actual},
    )


def _grain_check(name: str) -> Check:
    grain = gold_tables()[name].grain
    expected = f"one row per {', '.join(grain)}" if grain else "exactly one row"

    def holds(table: pd.DataFrame) -> Finding:
        surplus = int(table.duplicated(grain).sum()) if grain else len(table) - 1
        return Finding(surplus == 0, expected, f"{len(table):,} rows, {abs(surplus):,} of them repeated or missing")

    return Check("has_its_grain", f"The table has {expected}.", holds, blocks=True)
