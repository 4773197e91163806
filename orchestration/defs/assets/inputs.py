"""The hand-over from SQL to Python: the accounts, and the checks that they are fit to be modelled."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import dagster as dg

from orchestration.defs.assets.dbt import as_result, rebuild
from orchestration.defs.assets.gold import gold_outputs, gold_outs, grain_checks, stored_out
from orchestration.defs.dbt_runner import DbtRunner
from orchestration.defs.gate import Gate
from orchestration.defs.input_checks import INPUT_CHECKS, check_accounts, check_drift, excused_drift
from orchestration.defs.resources import BuildOptions, HomeResource
from orchestration.errors import DataError, UsageError
from orchestration.extracts.load import is_loaded
from orchestration.segments import inputs
from orchestration.segments.accounts import Accounts
from orchestration.segments.comparison import Comparison, compare
from orchestration.segments.inputs import Baseline


def accounts_asset(dbt_tables: list[dg.AssetKey]) -> dg.AssetsDefinition:
    """Which tables it follows depends on the home, whose own dbt models are among them."""

    # The checks are part of this step, so that re-executing a failed one reads the repaired files and settings.
    @dg.multi_asset(
        group_name="modelling",
        deps=dbt_tables,
        outs={
            "accounts": stored_out("The accounts in key order, with those that cannot be segmented set apart."),
            "baseline": stored_out("What the run builds on: the settings, the current release and its model."),
            **gold_outs("feature_drift"),
        },
        internal_asset_deps={
            "accounts": set(dbt_tables),
            "baseline": set(dbt_tables),
            "feature_drift": {dg.AssetKey("accounts"), dg.AssetKey("baseline")},
        },
        check_specs=[*INPUT_CHECKS, *grain_checks("feature_drift")],
    )
    def read_the_accounts(
        context: dg.AssetExecutionContext,
        build: BuildOptions,
        berka_home: HomeResource,
        berka_dbt: dg.ResourceParam[DbtRunner],
        berka_gate: dg.ResourceParam[Gate],
    ) -> Iterator[Any]:
        home, source = berka_home.home, berka_home.source
        baseline = inputs.read_baseline(home, source, refit=build.refit or source.is_promotion)
        if source.is_promotion and baseline.release:
            accounts, comparison = inputs.accounts_from_release(baseline.release, source), Comparison([], [])
        else:
            if not is_loaded(berka_home.work, source):
                yield from (as_result(context, event) for event in rebuild(context, berka_home, berka_dbt))
            # The gate would refuse to publish anyway. Asking it now saves the fits.
            berka_gate.require(context.instance, berka_home, "accounts", {"extract_files": source.features_version})
            accounts = inputs.accounts_from_work(home, source, berka_dbt.project.user_gold)
            comparison = compare(home, accounts, berka_home.work, source.settings)
        if baseline.refit and baseline.is_newer_than(accounts):
            raise UsageError("An extract that is older than the current one only adds to the history. Drop the refit.")
        version = dg.DataVersion(inputs.baseline_version(home, source))
        yield from _checked_outputs(context, accounts, baseline, comparison, build, version)

    return read_the_accounts


def _checked_outputs(
    context: dg.AssetExecutionContext,
    accounts: Accounts,
    baseline: Baseline,
    comparison: Comparison,
    build: BuildOptions,
    version: dg.DataVersion,
) -> Iterator[Any]:
    key = context.asset_key_for_output
    counts: dict[str, Any] = {"dagster/row_count": len(accounts.features), "usable": len(accounts.usable)}
    yield dg.MaterializeResult(asset_key=key("accounts"), value=accounts, metadata=counts, data_version=version)
    results = list(check_accounts(key("accounts"), accounts, baseline, comparison, build))
    yield from results
    if failed := [result for result in results if not result.passed and result.severity.value == "ERROR"]:
        raise DataError("\n\n".join(f"accounts, check {result.check_name}: {result.description}" for result in failed))

    drift = inputs.feature_drift(accounts, baseline)
    excused = excused_drift(drift, accounts, baseline, build)
    baseline = replace(baseline, accepted_changes=comparison.large_changes + excused)
    yield dg.MaterializeResult(asset_key=key("baseline"), value=baseline, data_version=version)
    yield from gold_outputs(context, feature_drift=drift)
    yield from check_drift(key("feature_drift"), drift, accounts, baseline, bool(excused))
