"""The checks on the modelling's results. Each gold table also has a grain check, in the step that makes it."""

import io

import dagster as dg
import joblib
import pandas as pd

from ml.segmentation.preprocessing import scale
from orchestration.defs.assets.gold import gold_ins
from orchestration.defs.metadata import expectation
from orchestration.segments import changes
from orchestration.segments.accounts import Accounts
from orchestration.segments.inputs import Baseline

SEGMENTS, PROFILES = ["gold", "customer_segments"], ["gold", "segment_profiles"]
ACCOUNTS, BASELINE = {"accounts": dg.AssetIn()}, {"baseline": dg.AssetIn()}


@dg.asset_check(asset=["gold", "feature_diagnostics"])
def every_feature_varies(table: pd.DataFrame) -> dg.AssetCheckResult:
    """No model feature is constant."""
    constant = ", ".join(table.feature[table.is_constant])
    found = f"constant: {constant or 'none'}"
    return expectation(not constant, "model features that vary", found, "It carries no weight.", warns=True)


@dg.asset_check(asset=["gold", "clustering_evaluation"], blocking=True)
def one_solution_is_selected(table: pd.DataFrame) -> dg.AssetCheckResult:
    """Exactly one row is the selected solution."""
    count = int(table.is_selected_solution.sum())
    return expectation(count == 1, "one selected solution", str(count))


@dg.asset_check(asset=["gold", "segment_stability"])
def segments_are_stable(table: pd.DataFrame) -> dg.AssetCheckResult:
    """Every segment comes back when K-means is refitted on subsamples."""
    unstable = table[table.stability == "unstable"]
    found = ", ".join(f"segment {row.segment_id} at a Jaccard of {row.jaccard:.2f}" for row in unstable.itertuples())
    return expectation(
        not found, "stable segments", found or f"a lowest Jaccard of {table.jaccard.min():.2f}", warns=True
    )


@dg.asset_check(asset=["gold", "segmentation_verdict"])
def segments_are_distinct(table: pd.DataFrame) -> dg.AssetCheckResult:
    """Valleys part all segments. Any other verdict is a result too, and is published."""
    verdict, explanation = table.verdict.iloc[0], table.explanation.iloc[0]
    return expectation(verdict == "distinct", "the verdict distinct", verdict, explanation, warns=True)


@dg.asset_check(asset=SEGMENTS, additional_ins=ACCOUNTS, blocking=True)
def has_every_account(table: pd.DataFrame, accounts: Accounts) -> dg.AssetCheckResult:
    """The accounts here are exactly those of the features, and each has either a segment or a reason."""
    missing = accounts.features.index.difference(table.account_id)
    unknown = pd.Index(table.account_id).difference(accounts.features.index)
    unexplained = int((table.segment_id.isna() == table.unsegmented_reason.isna()).sum())
    found = f"{len(missing):,} missing, {len(unknown):,} unknown, {unexplained:,} with neither or both"
    expected = f"the {len(accounts.features):,} accounts of the features, each with a segment or a reason"
    return expectation(missing.empty and unknown.empty and not unexplained, expected, found)


@dg.asset_check(asset=SEGMENTS, additional_ins={**ACCOUNTS, "saved_model": dg.AssetIn()}, blocking=True)
def saved_model_reproduces_them(table: pd.DataFrame, accounts: Accounts, saved_model: dict) -> dg.AssetCheckResult:
    """The release's joblib files, loaded again, give every account its published segment."""
    pipeline, kmeans = (
        joblib.load(io.BytesIO(saved_model[f"{n}.joblib"])) for n in ("preprocessing_pipeline", "clustering_model")
    )
    again = kmeans.segment_ids_[kmeans.predict(scale(pipeline, accounts.usable))]
    published = table.drop_duplicates("account_id").set_index("account_id").segment_id.reindex(accounts.usable.index)
    differing = int((published.fillna(-1) != again).sum())
    expected = "the saved model to give the published segments"
    return expectation(not differing, expected, f"{differing:,} accounts that differ")


@dg.asset_check(asset=PROFILES, additional_ins=gold_ins("customer_segments"), blocking=True)
def sizes_add_up(table: pd.DataFrame, customer_segments: pd.DataFrame) -> dg.AssetCheckResult:
    """The segments' sizes sum to the number of segmented accounts."""
    total, segmented = int(table.population_size.sum()), int(customer_segments.segment_id.count())
    return expectation(total == segmented, f"sizes that sum to {segmented:,} segmented accounts", f"{total:,}")


@dg.asset_check(asset=PROFILES, additional_ins=BASELINE)
def no_segment_has_emptied(table: pd.DataFrame, baseline: Baseline) -> dg.AssetCheckResult:
    """Every segment of the frozen model still holds a fair share of the accounts."""
    share = baseline.settings.model.min_segment_share
    small = ", ".join(changes.shrunken_segments(table, share))
    expected, found = f"at least {share:.0%} in every segment", f"less in {small or 'none'}"
    return expectation(not small, expected, found, "Consider a promotion.", warns=True)


@dg.asset_check(asset=PROFILES)
def names_still_fit(table: pd.DataFrame) -> dg.AssetCheckResult:
    """The conditions of each segment's name also hold in this extract."""
    outgrown = ", ".join(table.segment_name[~table.name_still_fits])
    found, advice = f"that {outgrown} no longer does" if outgrown else "so", "A name stays until a promotion."
    return expectation(not outgrown, "every name to fit its segment", found, advice, warns=True)
