"""The hand-over from SQL to Python: the accounts, and the checks that they are fit to be modelled."""

import numpy as np

from orchestration.build import Build
from orchestration.config import features
from orchestration.defs.assets.step import Finding, Result, blocking, step, warning
from orchestration.errors import UsageError
from orchestration.extracts.find import find_files
from orchestration.segments.accounts import Accounts
from orchestration.segments.candidate import definition_changes
from orchestration.segments.comparison import Comparison, compare
from orchestration.warehouse.gold import read_gold

DBT_TABLES = ("customer_behavior_features", "account_context")


@blocking
def model_inputs_are_finite(accounts: Accounts) -> Finding:
    """No feature is infinite. An undefined one is NULL, and leaves its account unsegmented."""
    counts = np.isinf(accounts.features.astype(float)).sum()
    found = ", ".join(f"{count:,} infinite values of {name}" for name, count in counts[counts > 0].items())
    return Finding(not found, "finite features", found or "finite features", "Divide by nullif(x, 0) in the dbt model.")


@blocking
def enough_accounts_are_usable(accounts: Accounts) -> Finding:
    """There are enough accounts with all model features to segment."""
    reasons = "; ".join(f"{count:,}: {reason}" for reason, count in accounts.unsegmented_reasons.value_counts().items())
    needed, usable = accounts.settings.min_rows, len(accounts.usable)
    found = f"{usable:,} of {len(accounts.features):,}" + (f" ({reasons})" if reasons else "")
    return Finding(
        usable >= needed, f"at least {needed} usable accounts", found, "Use a larger extract or a later date."
    )


@blocking
def settings_match_the_model(build: Build) -> Finding:
    """The settings that define a model are the active model's, unless this run refits."""
    active = build.current.manifest["model_definition"] if build.current and not build.refit else None
    changes = active and definition_changes(active, build.settings.model.definition)
    return Finding(not changes, "the active model's settings", "others" if changes else "the same", changes or "")


def comparison(build: Build, accounts: Accounts) -> Comparison:
    if "comparison" not in build._results:
        build._results["comparison"] = (
            Comparison([], [])
            if build.from_release
            else compare(build.home, accounts, build.work, build.settings.checks.incomplete_share)
        )
    return build._results["comparison"]


@blocking
def continues_the_published_data(build: Build, accounts: Accounts) -> Finding:
    """No table has lost or changed much of what the home already knows, unless this run accepts that."""
    changes = comparison(build, accounts).large_changes
    advice = "\n".join([*changes, "Export it again in full. If the change is real, run it with --accept-changes."])
    found = "large changes" if changes else "no large change"
    return Finding(not changes or build.accept_changes, "what the home already knows", found, "\n" + advice)


@warning
def all_accounts_keep_their_history(build: Build, accounts: Accounts) -> Finding:
    """No account has fewer earlier transactions than the home knows of."""
    lost = comparison(build, accounts).lost_transactions
    return Finding(not lost, "accounts to keep their transactions", "fewer" if lost else "so", "".join(lost))


@step(
    "modelling",
    after=DBT_TABLES,
    checks=[
        model_inputs_are_finite,
        enough_accounts_are_usable,
        settings_match_the_model,
        continues_the_published_data,
        all_accounts_keep_their_history,
    ],
)
def accounts(build: Build) -> Result:
    """The accounts in key order, with those that cannot be segmented set apart."""
    found = _from_release(build) if build.from_release else _from_work_database(build)
    if build.refit and build.current and found.as_of < build.current.as_of:
        raise UsageError(
            f"An extract older than the current one ({build.current.as_of}) only adds to history. Drop --refit."
        )
    reasons = (
        found.unsegmented_reasons.fillna("segmented").value_counts().rename_axis("state").reset_index(name="accounts")
    )
    return Result(
        reasons, found, {"as_of_date": str(found.as_of), "accounts": len(found.features), "usable": len(found.usable)}
    )


def _from_work_database(build: Build) -> Accounts:
    table, context = (read_gold(build.work, name) for name in DBT_TABLES)
    if undescribed := [name for name in table.columns[1:] if name not in features.catalogue()]:
        raise UsageError(f"Describe the feature {undescribed[0]} in dbt_project/models/gold/gold.yml.")
    is_synthetic = find_files(build.extract.path, build.settings).is_synthetic
    as_of = read_gold(build.work, "as_of").as_of_date[0]
    return Accounts(table.set_index("account_id"), context, as_of, is_synthetic, build.settings.model)


def _from_release(build: Build) -> Accounts:
    release = build.current
    if release is None or release.extract != build.key:
        raise UsageError(f"{build.key} is not the current release's extract, so its features cannot come from there.")
    table, context = (release.table(name) for name in DBT_TABLES)
    if missing := [name for name in features.catalogue() if name not in table]:
        raise UsageError(f"The current release has no feature {missing[0]}. Run its extract again with --refit.")
    return Accounts(table.set_index("account_id"), context, release.as_of, release.is_synthetic, build.settings.model)
