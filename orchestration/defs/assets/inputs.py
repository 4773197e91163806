"""The hand-over from SQL to Python: the accounts, and the checks that they are fit to be modelled."""

import numpy as np

from orchestration import sql
from orchestration.build import Build
from orchestration.config import features
from orchestration.defs.assets.step import Finding, Result, blocking, step, warning
from orchestration.errors import UsageError
from orchestration.extracts.find import find_files
from orchestration.extracts.load import DATABASE
from orchestration.segments.accounts import Accounts
from orchestration.segments.candidate import definition_changes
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


@blocking
def most_accounts_keep_their_history(build: Build, accounts: Accounts) -> Finding:
    """A newer extract still has the transactions that the current release counted."""
    return _history_finding(build, accounts, build.settings.checks.incomplete_share)


@warning
def all_accounts_keep_their_history(build: Build, accounts: Accounts) -> Finding:
    """The same, with no account excused."""
    return _history_finding(build, accounts, 0)


@warning
def real_and_synthetic_stay_apart(build: Build, accounts: Accounts) -> Finding:
    """The extract is of the same kind, real or generated, as the current release."""
    kinds = ["synthetic" if each.is_synthetic else "real" for each in (build.current or accounts, accounts)]
    advice = "They now share a model and a history: `berka rollback`, and give each its own --home."
    return Finding(kinds[0] == kinds[1], f"{kinds[0]} data, as before", f"{kinds[1]} data", advice)


def _history_finding(build: Build, accounts: Accounts, tolerated: float) -> Finding:
    expected = "continuing accounts to keep their earlier transactions"
    if not build.current or accounts.as_of <= build.current.as_of:
        return Finding(True, expected, "no older release to compare with")
    with sql.connect(build.work / DATABASE, read_only=True) as db:
        query = "select account_id, count(*) as n from silver.transactions where transaction_date <= ? group by all"
        now = db.execute(query, [build.current.as_of]).df().set_index("account_id").n
    then = build.current.table("customer_behavior_features").set_index("account_id").transaction_count
    then = then[then.index.isin(accounts.features.index)]
    lost = then - now.reindex(then.index, fill_value=0)
    lost = lost[lost > 0]
    examples = ", ".join(f"account {account} lacks {count:,}" for account, count in lost.head(5).items())
    found = f"{len(lost):,} of {len(then):,} with fewer up to {build.current.as_of} than before"
    advice = (
        "Export the whole history of every account, or raise incomplete_share under [checks] if this is a correction."
    )
    return Finding(len(lost) <= tolerated * len(then), expected, found + (f" ({examples})" if examples else ""), advice)


@step(
    "modelling",
    after=DBT_TABLES,
    checks=[
        model_inputs_are_finite,
        enough_accounts_are_usable,
        settings_match_the_model,
        most_accounts_keep_their_history,
        all_accounts_keep_their_history,
        real_and_synthetic_stay_apart,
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
