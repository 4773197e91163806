"""Why a run failed, in the words that its steps and checks gave, and the note of that in the home's record."""

from collections.abc import Callable

import dagster as dg

from orchestration.defs.names import FEATURES, PROMOTE, PUBLISH, REMODEL
from orchestration.errors import ContinuityError, DataError, HomeError, OutOfDateError, UsageError
from orchestration.extracts.decisions import attempt_digest
from orchestration.extracts.source import Source
from orchestration.home import Home
from orchestration.home.history import history_digest
from orchestration.home.record import Record
from orchestration.home.releases.ancestry import current_release

EVENTS = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.ASSET_CHECK_EVALUATION}
OURS = {
    f"{kind.__module__}.{kind.__name__}": kind
    for kind in (ContinuityError, DataError, HomeError, OutOfDateError, UsageError)
}
# These steps look at the extract alone. What a later one rejects may pass once the release or the model has changed.
SQL_STEPS = {"read_the_files", "build_berka_dbt"}


def failures_of_run(instance: dg.DagsterInstance, run_id: str) -> dict[str, BaseException]:
    """For each failed step, the error that it was."""
    errors: dict[str, BaseException] = {}
    failed_checks: dict[str, list[str]] = {}
    for event in (entry.get_dagster_event() for entry in instance.all_logs(run_id, of_type=EVENTS)):
        step, check = str(event.step_key), event.event_specific_data
        if isinstance(check, dg.AssetCheckEvaluation) and not check.passed and check.severity.value == "ERROR":
            text = f"{check.asset_key.path[-1]}, check {check.check_name}: {check.description or 'it failed.'}"
            failed_checks.setdefault(step, []).append(text)
        elif event.is_step_failure and (error := event.step_failure_data.error):
            cause = error.cause or error
            name, _, message = cause.message.strip().partition(": ")
            if name in OURS:
                errors[step] = OURS[name](message)
            elif name.endswith("DagsterAssetCheckFailedError"):
                errors[step] = DataError("\n\n".join(failed_checks[step]))
            elif "Interrupt" in name + str(error.cls_name):
                errors[step] = KeyboardInterrupt("The run was interrupted.")
            else:
                errors[step] = HomeError(
                    f"{step} failed: {name}: {message}\nRun {run_id[:8]} in the Dagster UI has the details."
                )
    return errors


def in_words(errors: dict[str, BaseException]) -> str:
    return "\n\n".join(dict.fromkeys(map(str, errors.values())))


def record_failure(
    home: Home, key: str, errors: dict[str, BaseException], job: str, source: Callable[[], Source]
) -> None:
    """Bad data rejects the extract. Any other failure is only for `berka status`, and the extract is tried again."""
    kinds = {type(error) for error in errors.values()}
    if kinds & {ContinuityError, DataError} and not job.endswith(FEATURES):
        compared = None if errors.keys() <= SQL_STEPS else current_release(home)
        history = history_digest(current_release(home)) if ContinuityError in kinds else ""
        files, attempt = source().fingerprint.files, attempt_digest(source().fingerprint, source().hashes, history)
        Record(home).add("rejected", key, files, attempt, compared.id if compared else "", in_words(errors))
    # Any other job may have a host's steps.
    elif job.endswith((PUBLISH, REMODEL, PROMOTE)) and kinds != {OutOfDateError}:
        Record(home).add("failed", key, "", "", "", in_words(errors))
