"""Every account's segment and outlier signals, and the segments' profiles."""

import dagster as dg

from ml.evidence.gather import Evidence
from orchestration.defs.assets.gold import Events, gold_outputs, gold_outs, grain_checks
from orchestration.home.releases.models import NamedModel
from orchestration.segments import tables
from orchestration.segments.accounts import Accounts
from orchestration.segments.inputs import Baseline

TABLES = ("customer_segments", "behavioral_outliers", "segment_profiles")


@dg.multi_asset(group_name="segments", outs=gold_outs(*TABLES), check_specs=grain_checks(*TABLES))
def assign_the_accounts(
    context: dg.AssetExecutionContext,
    accounts: Accounts,
    baseline: Baseline,
    segmentation_model: NamedModel,
    evidence: Evidence,
) -> Events:
    model, settings = segmentation_model.model, baseline.settings
    assigned = tables.assignments(segmentation_model, accounts.features, accounts.unsegmented_reasons)
    assigned.insert(len(assigned.columns) - 1, "is_dormant", accounts.context.set_index("account_id").is_dormant)
    outliers = model.score_outliers(accounts.usable, settings.outliers.min_signals)
    segments = assigned.segment_id.dropna().astype(int)
    profiles = tables.profile_table(segmentation_model, accounts.usable, segments, evidence.standing(), settings)
    yield from gold_outputs(
        context,
        customer_segments=assigned.reset_index(),
        behavioral_outliers=outliers.assign(model_id=model.model_id).reset_index(),
        segment_profiles=profiles.assign(model_id=model.model_id),
    )
