"""Every account's segment and outlier signals, the segments' profiles, and what changed since earlier releases."""

import io
from datetime import date

import joblib
import pandas as pd

from ml.evidence.gather import Evidence
from ml.outliers.signals import FLAGS
from ml.segmentation.preprocessing import scale
from orchestration.build import Build
from orchestration.defs.assets.metadata import bars
from orchestration.defs.assets.step import Finding, Result, blocking, step, warning
from orchestration.home.releases.models import NamedModel
from orchestration.segments import changes, tables
from orchestration.segments.accounts import Accounts


@blocking
def has_every_account(table: pd.DataFrame, accounts: Accounts) -> Finding:
    """The accounts here are exactly those of the features, and each has either a segment or a reason."""
    missing = accounts.features.index.difference(table.account_id)
    unknown = pd.Index(table.account_id).difference(accounts.features.index)
    unexplained = int((table.segment_id.isna() == table.unsegmented_reason.isna()).sum())
    found = f"{len(missing):,} missing, {len(unknown):,} unknown, {unexplained:,} with neither or both"
    expected = f"the {len(accounts.features):,} accounts of the features, each with a segment or a reason"
    return Finding(missing.empty and unknown.empty and not unexplained, expected, found)


@blocking
def saved_model_reproduces_them(table: pd.DataFrame, accounts: Accounts, saved_model: dict[str, bytes]) -> Finding:
    """The release's joblib files, loaded again, give every account its published segment."""
    pipeline, kmeans = (
        joblib.load(io.BytesIO(saved_model[f"{n}.joblib"])) for n in ("preprocessing_pipeline", "clustering_model")
    )
    again = kmeans.segment_ids_[kmeans.predict(scale(pipeline, accounts.usable))]
    published = table.drop_duplicates("account_id").set_index("account_id").segment_id.reindex(accounts.usable.index)
    differing = int((published.fillna(-1) != again).sum())
    return Finding(
        not differing, "the saved model to give the published segments", f"{differing:,} accounts that differ"
    )


@step("segments", checks=[has_every_account, saved_model_reproduces_them])
def customer_segments(accounts: Accounts, segmentation_model: NamedModel) -> Result:
    table = tables.assignments(segmentation_model, accounts.features, accounts.unsegmented_reasons)
    table.insert(len(table.columns) - 1, "is_dormant", accounts.context.set_index("account_id").is_dormant)
    sizes = table.segment_name.value_counts().rename("accounts")
    return Result(
        table.reset_index(), figures={"unsegmented": int(table.segment_id.isna().sum()), "sizes": bars(sizes)}
    )


@blocking
def sizes_add_up(table: pd.DataFrame, customer_segments: pd.DataFrame) -> Finding:
    """The segments' sizes sum to the number of segmented accounts."""
    total, segmented = int(table.population_size.sum()), int(customer_segments.segment_id.count())
    return Finding(total == segmented, f"sizes that sum to {segmented:,} segmented accounts", f"{total:,}")


@warning
def no_segment_has_emptied(build: Build, table: pd.DataFrame) -> Finding:
    """Every segment of the frozen model still holds a fair share of the accounts."""
    share = build.settings.model.min_segment_share
    small = ", ".join(changes.shrunken_segments(table, share))
    return Finding(
        not small, f"at least {share:.0%} in every segment", f"less in {small or 'none'}", "Consider `berka promote`."
    )


@warning
def names_still_fit(table: pd.DataFrame) -> Finding:
    """The conditions of each segment's name also hold in this extract."""
    outgrown = ", ".join(table.segment_name[~table.name_still_fits])
    advice = "A name stays until the model is refitted; `berka promote` does that."
    return Finding(
        not outgrown, "every name to fit its segment", f"that {outgrown} no longer does" if outgrown else "so", advice
    )


@step("segments", checks=[sizes_add_up, no_segment_has_emptied, names_still_fit])
def segment_profiles(
    build: Build,
    accounts: Accounts,
    segmentation_model: NamedModel,
    customer_segments: pd.DataFrame,
    evidence: Evidence,
) -> Result:
    segments = customer_segments.set_index("account_id").segment_id.dropna().astype(int)
    table = tables.profile_table(segmentation_model, accounts.usable, segments, evidence.standing(), build.settings)
    chart = bars(table.set_index("segment_name").population_share)
    return Result(table.assign(model_id=segmentation_model.model.model_id), figures={"shares": chart})


@step("segments")
def behavioral_outliers(build: Build, accounts: Accounts, segmentation_model: NamedModel) -> Result:
    model = segmentation_model.model
    table = model.score_outliers(accounts.usable, build.settings.outliers.min_signals).assign(model_id=model.model_id)
    figures = {"outliers": int(table.is_behavioral_outlier.sum()), "flags": bars(table[FLAGS].sum().rename("accounts"))}
    return Result(table.reset_index(), figures=figures)


@step("segments")
def segment_history(build: Build, accounts: Accounts, customer_segments: pd.DataFrame) -> Result:
    earlier = build.current.table("segment_history") if build.current else None
    table = changes.extend_history(earlier, customer_segments, accounts.as_of)
    return Result(table, figures={"dates": int(table.as_of_date.nunique())})


@step("segments")
def segment_migration(
    build: Build, accounts: Accounts, segmentation_model: NamedModel, customer_segments: pd.DataFrame
) -> Result:
    model_id, before, then = segmentation_model.model.model_id, customer_segments.head(0), None
    if build.current:
        dates = [date.fromisoformat(day) for day in build.current.manifest["history"]]
        then = changes.earlier_date(dates, accounts.as_of, model_id != build.current.manifest["model_id"])
        before = build.current.table("segment_history", as_of_date=then) if then else before
    table = changes.migration_table(before, then, customer_segments, accounts).assign(model_id=model_id)
    return Result(table, figures={"movements": bars(table.groupby("movement").accounts.sum())})
