"""Every account's segment and outlier signals, the segments' profiles, and what has changed since earlier releases."""

import dagster as dg
import pandas as pd

from ml.evidence.gather import Evidence
from orchestration.defs.assets.gold import Events, gold_ins, gold_outputs, gold_outs, grain_checks
from orchestration.home.releases.models import NamedModel
from orchestration.home.releases.segment_history import segments_on
from orchestration.segments import changes, tables
from orchestration.segments.accounts import Accounts
from orchestration.segments.groups import natural_groups
from orchestration.segments.inputs import Baseline
from orchestration.segments.outcomes import outcome_table

TODAY = ("customer_segments", "behavioral_outliers", "segment_profiles", "natural_groups")
TO_ACT_ON = ("segment_rules", "segment_outcomes")
OVER_TIME = ("segment_history", "segment_migration")


@dg.multi_asset(group_name="segments", outs=gold_outs(*TODAY), check_specs=grain_checks(*TODAY))
def assign_the_accounts(
    context: dg.AssetExecutionContext,
    accounts: Accounts,
    baseline: Baseline,
    segmentation_model: NamedModel,
    evidence: Evidence,
) -> Events:
    model, settings = segmentation_model.model, baseline.settings
    assigned = tables.assignments(segmentation_model, accounts.features, accounts.unsegmented_reasons)
    assigned.insert(assigned.columns.get_loc("unsegmented_reason"), "is_dormant", accounts.features.has_gone_dormant)
    assigned["account_status"] = accounts.status
    assigned["natural_group_id"], groups = natural_groups(
        evidence.groups, accounts, baseline, segmentation_model, assigned.segment_name
    )
    outliers = model.score_outliers(accounts.usable, settings.outliers.min_signals)
    segments = assigned.segment_id.dropna().astype(int)
    profiles = tables.profile_table(segmentation_model, accounts.usable, segments, evidence.standing(), settings)
    yield from gold_outputs(
        context,
        customer_segments=assigned.reset_index(),
        behavioral_outliers=outliers.assign(model_id=model.model_id).reset_index(),
        segment_profiles=profiles.assign(model_id=model.model_id),
        natural_groups=groups,
    )


@dg.multi_asset(
    group_name="segments",
    ins=gold_ins("customer_segments"),
    outs=gold_outs(*TO_ACT_ON),
    check_specs=grain_checks(*TO_ACT_ON),
)
def find_rules_and_outcomes(
    context: dg.AssetExecutionContext,
    accounts: Accounts,
    segmentation_model: NamedModel,
    customer_segments: pd.DataFrame,
) -> Events:
    named, segments = segmentation_model, customer_segments.set_index("account_id").segment_id.dropna().astype(int)
    rules = tables.segment_rules(named, accounts.usable, segments, accounts.settings.seed)
    yield from gold_outputs(
        context,
        segment_rules=rules.assign(model_id=named.model.model_id),
        segment_outcomes=outcome_table(accounts, named, segments).assign(model_id=named.model.model_id),
    )


@dg.multi_asset(
    group_name="segments",
    ins=gold_ins("customer_segments"),
    outs=gold_outs(*OVER_TIME),
    check_specs=grain_checks(*OVER_TIME),
)
def extend_the_history(
    context: dg.AssetExecutionContext,
    accounts: Accounts,
    baseline: Baseline,
    segmentation_model: NamedModel,
    customer_segments: pd.DataFrame,
) -> Events:
    release, model_id = baseline.release, segmentation_model.model.model_id
    before, then = customer_segments.head(0), None
    if release:
        then = changes.earlier_date(release.dates, accounts.as_of, model_id != release.manifest["model_id"])
        before = segments_on(release, then) if then else before
    yield from gold_outputs(
        context,
        segment_history=changes.dated_segments(customer_segments, accounts.as_of),
        segment_migration=changes.migration_table(before, then, customer_segments, accounts).assign(model_id=model_id),
    )
