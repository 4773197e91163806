"""Why a run failed, in the words that its steps and checks gave, and the note of that in the home's record."""

from collections.abc import Iterable
from contextlib import suppress

import dagster as dg

from orchestration.defs.names import FEATURES
from orchestration.errors import DataError, HomeError, OutOfDateError, UsageError
from orchestration.extracts.decisions import attempt_digest
from orchestration.extracts.source import Source
from orchestration.home import Home
from orchestration.home.record import Record
from orchestration.home.releases.lineage import current_release

EVENTS = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.ASSET_CHECK_EVALUATION}
OURS = {kind.__name__: kind for kind in (DataError, HomeError, OutOfDateError, UsageError)}
# These steps look at the extract alone. What a later one rejects may pass once the release or the model has changed.
SQL_STEPS = {"read_the_files", "build_berka_dbt"}


def failures(events: Iterable[dg.DagsterEvent], run_id: str) -> dict[str, BaseException]:
    """For each failed step, the error that it was."""
    errors: dict[str, BaseException] = {}
    failed_checks: dict[str, list[str]] = {}
    for event in events:
        step, check = str(event.step_key), event.event_specific_data
        if isinstance(check, dg.AssetCheckEvaluation) and not check.passed and check.severity.value == "ERROR":
            text = f"{check.asset_key.path[-1]}, check {check.check_name}: {check.description}"
            failed_checks.setdefault(step, []).append(text)
        elif event.is_step_failure and (error := event.step_failure_data.error):
            cause = error.cause or error
            name, message = str(cause.cls_name), cause.message.strip()
            if name in OURS:
                errors[step] = OURS[name](message.partition(": ")[2])
            elif name == "DagsterAssetCheckFailedError":
                errors[step] = DataError("\n\n".join(failed_checks[step]))
            elif "Interrupt" in name + str(error.cls_name):
                errors[step] = KeyboardInterrupt("The run was interrupted.")
            else:
                errors[step] = HomeError(
                    f"{step} failed: {message}\nRun {run_id[:8]} in the Dagster UI has the details."
                )
    return errors


def record_failure(
    instance: dg.DagsterInstance, run: dg.DagsterRun, home: Home, key: str, source: Source | None
) -> None:
    """Bad data rejects the extract. Any other failure is only for `berka status`, and the extract is tried again."""
    events = [entry.get_dagster_event() for entry in instance.all_logs(run.run_id, of_type=EVENTS)]
    errors = {step: e for step, e in failures(events, run.run_id).items() if not isinstance(e, OutOfDateError)}
    if not errors or run.job_name.endswith(FEATURES):
        return
    message = "\n\n".join(dict.fromkeys(map(str, errors.values())))
    # The record may be out of reach for the very same reason, such as a full disk.
    with suppress(Exception):
        if not (source and any(isinstance(error, DataError) for error in errors.values())):
            Record(home).add("failed", key, "", "", "", message)
            return
        compared = None if errors.keys() <= SQL_STEPS else current_release(home)
        attempt = attempt_digest(source.fingerprint, source.hashes)
        Record(home).add("rejected", key, source.fingerprint.files, attempt, compared.id if compared else "", message)
