"""The last assets: what the release says about itself, its report, and the release."""

import dagster as dg
import pandas as pd

from orchestration.config import features
from orchestration.config.descriptions import gold_tables
from orchestration.defs.assets.gold import Events, gold_ins, gold_outputs, gold_outs, grain_checks, stored_out
from orchestration.defs.gate import Gate, out_of_date_error
from orchestration.defs.instance import is_cancelled
from orchestration.defs.metadata import release_metadata
from orchestration.defs.names import AUTOMATIC_TAG
from orchestration.defs.resources import HomeResource
from orchestration.errors import HomeError, OutOfDateError
from orchestration.extracts.decisions import Decisions
from orchestration.extracts.extract import from_key
from orchestration.extracts.load import is_loaded
from orchestration.home.record import Record
from orchestration.home.releases.ancestry import current_release
from orchestration.home.releases.models import NamedModel
from orchestration.home.releases.switch import switch_to
from orchestration.report import render
from orchestration.report.subject import of_release
from orchestration.segments import publication
from orchestration.segments.accounts import Accounts
from orchestration.segments.candidate import Candidate
from orchestration.segments.inputs import Baseline, baseline_version

TABLES = [name for name in gold_tables() if name not in features.gold_models()]
RELEASE = "An immutable folder of gold tables, models and the report, made current by switching one link."


@dg.multi_asset(
    group_name="publishing",
    ins=gold_ins("customer_segments", "segment_profiles", "segment_outcomes", "feature_drift"),
    outs=gold_outs("release_info"),
    check_specs=grain_checks("release_info"),
)
def describe_the_release(
    context: dg.AssetExecutionContext,
    accounts: Accounts,
    baseline: Baseline,
    segmentation_model: NamedModel,
    candidate_model: Candidate,
    **tables: pd.DataFrame,
) -> Events:
    info = publication.release_info(accounts, baseline, segmentation_model, candidate_model, tables)
    yield from gold_outputs(context, release_info=info)


@dg.multi_asset(
    group_name="publishing",
    ins=gold_ins(*TABLES),
    outs={"report": stored_out("One offline HTML page, from what to do down to the method. It has no account ids.")},
)
def render_the_report(
    accounts: Accounts, baseline: Baseline, segmentation_model: NamedModel, **tables: pd.DataFrame
) -> bytes:
    return render(of_release(accounts, segmentation_model, baseline.settings, tables)).encode()


@dg.multi_asset(group_name="publishing", ins=gold_ins(*TABLES), outs={"release": dg.AssetOut(description=RELEASE)})
def publish_the_release(
    context: dg.AssetExecutionContext,
    berka_home: HomeResource,
    berka_gate: dg.ResourceParam[Gate],
    accounts: Accounts,
    baseline: Baseline,
    segmentation_model: NamedModel,
    saved_model: dict,
    report: bytes,
    **tables: pd.DataFrame,
) -> dg.MaterializeResult:
    home, source = berka_home.home, berka_home.source
    published, outcome = current_release(home), "unchanged"
    if not (published and source.is_published_in(published, segmentation_model.model.model_id)):
        _pass_the_gate(context, berka_home, berka_gate, baseline)
        files = {f"models/{name}": content for name, content in saved_model.items()} | {"report.html": report}
        published = publication.write_next_release(home, accounts, baseline, segmentation_model, tables, files)
        if is_cancelled(context.instance, context.run.run_id):
            raise HomeError("The run was cancelled, so nothing was published.")
        switch_to(home, published)
        outcome = "history" if baseline.is_newer_than(accounts) else "new"
    Record(home).add("published", source.key, source.fingerprint.files, "", published.id)
    return dg.MaterializeResult(metadata={"outcome": outcome, **release_metadata(home, published)})


def _pass_the_gate(context: dg.AssetExecutionContext, berka_home: HomeResource, gate: Gate, baseline: Baseline) -> None:
    home, source = berka_home.home, berka_home.source
    if berka_home.source_now() != source:
        raise HomeError(
            f"The files of {source.key} or the settings changed during the run. Nothing was published; run it again."
        )
    version = baseline_version(home, source)
    versions = {"extract_files": source.features_version, "accounts": version, "baseline": version}
    gate.require(context.instance, berka_home, "release", versions, not baseline.source.is_promotion)
    if not (baseline.source.is_promotion or is_loaded(berka_home.work, source)):  # The history is read from there.
        raise out_of_date_error(source.key, [berka_home.asset_key("extract_files")])
    was_overtaken = AUTOMATIC_TAG in context.run.tags and berka_home.has_switched_since_launch
    if was_overtaken and not Decisions(home, source.settings, Record(home)).is_due(from_key(home, source.key)):
        raise OutOfDateError(f"After a rollback while this run was waiting, {source.key} is no longer due.")
