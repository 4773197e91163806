"""The commands that run a Dagster job: run, demo, features and promote."""

import shlex
import shutil
import sys
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from orchestration.cli.output import check_target, write_table
from orchestration.cli.summary import print_release
from orchestration.cli.terminal import note, open_home, progress, say
from orchestration.config.settings import load_settings
from orchestration.defs.names import AUTOMATIC_TAG, FEATURES, PROMOTE, PUBLISH
from orchestration.errors import DataError, HomeError, UsageError
from orchestration.extracts.extract import Extract, from_argument, parse_date
from orchestration.extracts.landing import Scan, landed, scan
from orchestration.extracts.source import source_of_files
from orchestration.home import Home
from orchestration.home.lock import locked
from orchestration.home.releases.ancestry import current_release, require_release
from orchestration.home.releases.release import Release
from orchestration.warehouse import process
from orchestration.workers import start_workers

if TYPE_CHECKING:
    import dagster as dg

DEMO_ACCOUNTS = 4_500
DEMO_NOTE = b"The home of `berka demo`. Everything in it is synthetic, and may be deleted.\n"
# The report and the summary say these in their own way.
WARNINGS_IN_THE_SUMMARY = ("segments_are_distinct", "segments_are_stable", "features_are_steady")


def run(
    home: Home, argument: str | None, as_of: str | None, history_from: str = "", scheduler: str = "", **config: bool
) -> None:
    start = _parse_start(history_from)
    if argument is None:
        given = {"--as-of DATE": as_of, "--history-from DATE": start, "--accept-changes": config.get("accept_changes")}
        if option := next((name for name, value in given.items() if value), None):
            raise UsageError(f"{option.split()[0]} needs the extract that it is for: berka run EXTRACT {option}.")
        _run_landing(home, config.get("refit", False), scheduler)
        return
    extract = _open(home, argument, as_of)
    with locked(home, note):
        release, source = current_release(home), source_of_files(home, extract.key, start)
    if release and not config.get("refit") and source.is_published_in(release):
        say(f"Nothing to do: {extract.key} is unchanged, as are the settings, and release {release.id} already has it.")
        return
    _publish(home, PUBLISH, extract.key, scheduler, {}, history_from=history_from, **config)


def demo(home: Home) -> None:
    from orchestration.synthetic import generate

    is_demo = home.demo_marker.is_file() and home.demo_marker.read_bytes() == DEMO_NOTE
    if not is_demo and home.path.exists() and any(home.path.iterdir()):
        raise UsageError(f"{home.path} is in use, and the demo needs a home of its own. Name a new folder with --home.")
    home.path.mkdir(parents=True, exist_ok=True)
    home.demo_marker.write_bytes(DEMO_NOTE)
    home.create()
    if not landed(home):
        with progress("Generating a synthetic bank") as show:
            generate(home.landing, DEMO_ACCOUNTS, seed=42, months=1, on_month=show)
    before = current_release(home)
    for number, folder in enumerate(landed(home)):
        if number:
            say(f"\nA month later, the bank sends only that month's transactions, as {folder.name}.\n")
        run(home, str(folder), None)
    if before and before == current_release(home):
        _print_outcome(home, before)


def features(home: Home, argument: str, as_of: str | None, history_from: str, output: Path) -> None:
    _parse_start(history_from)
    extract = _open(home, argument, as_of)
    check_target(home, output)
    _execute(home, FEATURES, extract.key, {"history_from": history_from}, {})
    from orchestration.home.releases.frames import to_frame
    from orchestration.warehouse.gold import read_gold

    with locked(home, note):
        table = to_frame(read_gold(home.work / extract.key, "customer_behavior_features"))
    write_table(table, output)
    say(f"Wrote the features of {len(table):,} accounts to {output}.")


def promote(home: Home, scheduler: str) -> None:
    require_release(home)
    open_home(home)
    with locked(home, note):
        key = require_release(home).extract
    _publish(home, PROMOTE, key, scheduler, {})


def _open(home: Home, argument: str, as_of: str | None) -> Extract:
    day = parse_date(as_of) if as_of else None
    if not home.landing.exists() and not Path(argument).expanduser().exists():
        raise UsageError(f"There is no folder or zip {argument}.")
    open_home(home)
    return from_argument(home, argument, day)


def _parse_start(text: str) -> date | None:
    return parse_date(text, "start of the history") if text else None


def _run_landing(home: Home, refit: bool, scheduler: str) -> None:
    open_home(home)
    found = _scan(home)
    for reason in found.waiting:
        note(reason)
    if refit and len(found.due) != 1:
        raise UsageError(
            "--refit needs one extract: berka run EXTRACT --refit. `berka promote` refits on the current release."
        )
    if not found.due:
        hint = "`berka status` shows what became of each" if landed(home) else "Put a folder or a zip there"
        say(f"Nothing to do: there is no new extract in {home.landing}. {hint}.")
    tried, failed, due = [], [], found.due
    while due:
        extract, fingerprint = due[0]
        tried.append(extract.key)
        try:
            _publish(home, PUBLISH, extract.key, scheduler, {AUTOMATIC_TAG: fingerprint.digest}, refit=refit)
        except (DataError, HomeError) as error:
            note(f"{error}\n")
            failed.append(extract.key)
        # An extract that fills a gap makes the one after the gap due.
        due = [] if refit else [each for each in _scan(home).due if each[0].key not in tried]
    if failed:
        raise DataError(f"{len(failed)} of {len(tried)} extracts failed: {', '.join(failed)}.")


def _scan(home: Home) -> Scan:
    with locked(home, note):
        return scan(home, load_settings(home.settings_file), patient=False)


def _publish(home: Home, job: str, key: str, scheduler: str, tags: dict[str, str], **options: object) -> None:
    start_workers(load_settings(home.settings_file).resources, scheduler)
    result = _execute(home, job, key, {"scheduler": scheduler, **options}, tags)
    said = result.asset_materializations_for_node("publish_the_release")[0].metadata
    release = require_release(home, str(said["release_id"].value))
    if said["outcome"].value == "unchanged":
        say(f"Nothing differs from release {release.id}, so there is no new one.")
    elif said["outcome"].value == "history":
        say(f"{key} is older than the current extract. Release {release.id} adds its date to segment_history.")
    else:
        _print_outcome(home, release)


def _execute(home: Home, job: str, key: str, options: dict, tags: dict[str, str]) -> "dg.ExecuteInProcessResult":
    if job != PROMOTE:
        process.start_dbt_early()
    with progress(key) as show:
        from orchestration.definitions import build_definitions
        from orchestration.defs.execution import execute
        from orchestration.defs.failures import failures_of_run, in_words
        from orchestration.defs.instance import open_instance

        with open_instance(home) as instance:
            definition = build_definitions(home.path).resolve_job_def(job)
            result = execute(definition, instance, home, key, options, tags, show)
            errors = failures_of_run(instance, result.run_id)
    kinds = [type(error) for error in errors.values()]
    if not result.success and (not kinds or KeyboardInterrupt in kinds):
        note(f"The run of {key} was interrupted. `berka status` shows the current release.")
        raise KeyboardInterrupt
    if errors:
        raise kinds[0](f"{in_words(errors)}\n\nStopped: nothing was published from {key}.")
    for check in result.get_asset_check_evaluations():
        if not check.passed and check.severity.value == "WARN" and check.check_name not in WARNINGS_IN_THE_SUMMARY:
            note(f"Warning: {check.description}\n")
    return result


def _print_outcome(home: Home, release: Release) -> None:
    option = "" if home == Home.locate() else f" --home {shlex.quote(str(home.path))}"
    berka = "berka" if shutil.which("berka") else shlex.quote(sys.argv[0])
    print_release(release)
    say(f"\nReport:    {home.current / 'report.html'}")
    say(f"Warehouse: {home.warehouse} (connect read-only)")
    say(f'Query:     {berka} sql "select segment_name, population_size from segment_profiles"{option}')
    say(f"Dagster:   {berka} ui{option}")
