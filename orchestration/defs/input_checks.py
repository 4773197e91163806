"""The checks that an extract's accounts are fit to be modelled. They run in the step that reads them."""

from collections.abc import Iterator
from functools import partial

import dagster as dg
import numpy as np
import pandas as pd

from orchestration.defs.metadata import expectation
from orchestration.defs.resources import BuildOptions
from orchestration.segments.accounts import Accounts
from orchestration.segments.candidate import definition_changes
from orchestration.segments.comparison import Comparison
from orchestration.segments.inputs import Baseline

_of_accounts = partial(dg.AssetCheckSpec, asset="accounts", blocking=True)
_of_drift = partial(dg.AssetCheckSpec, asset=["gold", "feature_drift"], blocking=True)
INPUT_CHECKS = [
    _of_accounts("model_inputs_are_finite", description="No feature is infinite. An undefined one is NULL."),
    _of_accounts("enough_accounts_are_usable", description="Enough accounts have all of the model's features."),
    _of_accounts("settings_match_the_model", description="What defines the model is unchanged, unless it is refitted."),
    _of_accounts("continues_the_published_data", description="No table has lost much of what the home knows."),
    _of_accounts("all_accounts_keep_their_history", description="No account has lost transactions.", blocking=False),
    _of_drift("drift_is_tolerable", description="The active model still describes every feature."),
    _of_drift("features_are_steady", description="No feature has drifted noticeably.", blocking=False),
]
ACCEPT = "run it with accept_changes: true in the launchpad"


def check_accounts(
    asset: dg.AssetKey, accounts: Accounts, baseline: Baseline, comparison: Comparison, build: BuildOptions
) -> Iterator[dg.AssetCheckResult]:
    expect = partial(expectation, asset=asset)

    counts = np.isinf(accounts.features.astype(float)).sum()
    infinite = ", ".join(f"{count:,} infinite values of {name}" for name, count in counts[counts > 0].items())
    advice = "Divide by nullif(x, 0) in the dbt model."
    yield expect(not infinite, "finite features", infinite or "none other", advice, check="model_inputs_are_finite")

    reasons = "; ".join(f"{count:,}: {reason}" for reason, count in accounts.unsegmented_reasons.value_counts().items())
    needed, usable = accounts.settings.min_rows, len(accounts.usable)
    found = f"{usable:,} of {len(accounts.features):,}" + (f" ({reasons})" if reasons else "")
    expected, advice = f"at least {needed} usable accounts", "Use a larger extract or a later date."
    yield expect(usable >= needed, expected, found, advice, check="enough_accounts_are_usable")

    active = None if baseline.refit else baseline.active
    changes = definition_changes(active.definition, accounts.settings.definition) if active else ""
    found = "others" if changes else "the same"
    yield expect(not changes, "the active model's settings", found, changes, check="settings_match_the_model")

    large, passed = comparison.large_changes, not comparison.large_changes or build.accept_changes
    advice = "\n".join(["", *large, f"{comparison.remedy} If the change is real, {ACCEPT}."])
    found = "large changes" if large else "no large change"
    yield expect(passed, "the home's data to continue", found, advice, check="continues_the_published_data")

    lost, expected = " ".join(comparison.lost_transactions), "accounts to keep their transactions"
    found = "that some do not" if lost else "that they do"
    yield expect(not lost, expected, found, lost, warns=True, check="all_accounts_keep_their_history")


def excused_drift(drift: pd.DataFrame, accounts: Accounts, baseline: Baseline, build: BuildOptions) -> list[str]:
    """An older extract cannot be refitted, so its drift can be accepted.

    An earlier date of the current files is accepted unasked, because its units and codes must be right.
    """
    blocking = drift[drift.status == "block"]
    if blocking.empty or not (baseline.release and baseline.is_newer_than(accounts)):
        return []
    has_same_files = baseline.release.manifest["extract"]["hashes"] == baseline.source.hashes
    return [_drifting(blocking)] if has_same_files or build.accept_changes else []


def check_drift(
    asset: dg.AssetKey, drift: pd.DataFrame, accounts: Accounts, baseline: Baseline, is_excused: bool
) -> Iterator[dg.AssetCheckResult]:
    limits, expected = baseline.settings.drift, "a stability index of at most {:g}".format
    blocking, drifting = drift[drift.status == "block"], drift[drift.status != "ok"]
    remedy = ACCEPT if baseline.is_newer_than(accounts) else "publish a new model with refit: true in the launchpad"
    advice = f"Check the extract's units and codes. If the change is real, {remedy}."
    passed = blocking.empty or baseline.refit or is_excused
    yield expectation(
        passed, expected(limits.block), _drifting(blocking), advice, check="drift_is_tolerable", asset=asset
    )
    advice = "The model has been refitted." if baseline.refit else "Consider a promotion."
    found = _drifting(drifting)
    yield expectation(
        drifting.empty, expected(limits.warn), found, advice, warns=True, check="features_are_steady", asset=asset
    )


def _drifting(rows: pd.DataFrame) -> str:
    features = ", ".join(
        f"{row.feature} (index {row.psi:.2f}, median {row.training_median:,.6g} -> {row.current_median:,.6g})"
        for row in rows.itertuples()
    )
    return f"drift in {features or 'no feature'}"
