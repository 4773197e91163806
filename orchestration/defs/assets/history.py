"""What has changed since earlier releases."""

from datetime import date

import dagster as dg
import pandas as pd

from orchestration.defs.assets.gold import Events, gold_ins, gold_outputs, gold_outs, grain_checks
from orchestration.home.releases.models import NamedModel
from orchestration.segments import changes
from orchestration.segments.accounts import Accounts
from orchestration.segments.inputs import Baseline

TABLES = ("segment_history", "segment_migration")


@dg.multi_asset(
    group_name="segments", ins=gold_ins("customer_segments"), outs=gold_outs(*TABLES), check_specs=grain_checks(*TABLES)
)
def extend_the_history(
    context: dg.AssetExecutionContext,
    accounts: Accounts,
    baseline: Baseline,
    segmentation_model: NamedModel,
    customer_segments: pd.DataFrame,
) -> Events:
    release, model_id = baseline.release, segmentation_model.model.model_id
    earlier = release.table("segment_history") if release else None
    before, then = customer_segments.head(0), None
    if release:
        dates = [date.fromisoformat(day) for day in release.manifest["history"]]
        then = changes.earlier_date(dates, accounts.as_of, model_id != release.manifest["model_id"])
        before = release.table("segment_history", as_of_date=then) if then else before
    yield from gold_outputs(
        context,
        segment_history=changes.extend_history(earlier, customer_segments, accounts.as_of),
        segment_migration=changes.migration_table(before, then, customer_segments, accounts).assign(model_id=model_id),
    )
