"""`berka status`, and the summary of a release that a run prints."""

import os

from duckdb import DuckDBPyConnection

from orchestration.cli.query import connect, records
from orchestration.cli.terminal import paragraph, print_table, say, standing, synthetic_mark
from orchestration.home import Home
from orchestration.home.record import Record
from orchestration.home.releases.ancestry import current_release, states
from orchestration.home.releases.release import Release


def status(home: Home) -> None:
    say(f"Home: {home.path}")
    if release := current_release(home):
        print_release(release)
        say()
        _print_releases(home)
    else:
        say("Nothing is published yet. `berka run EXTRACT` publishes one; `berka demo` shows how it looks.")
    _print_last_failure(home)


def print_release(release: Release) -> None:
    with connect(release) as db:
        (info,), (verdict,) = records(db, "from release_info"), records(db, "from segmentation_verdict")
        segments, drift = records(db, "from segment_profiles"), records(db, "from feature_drift order by psi desc")
        changes = _changes(db) if "behavior_changes" in release.table_names else []
        groups = records(db, "from natural_groups") if "natural_groups" in release.table_names else []
    say(
        f"Release {release.id}{synthetic_mark(release)}: extract {info['extract']}, "
        f"{info['segmented_accounts']:,} of {info['accounts']:,} accounts segmented"
    )
    if info.get("history_from"):
        say(f"Transactions count from {info['history_from']}.")
    say(
        f"Active model: {info['model_id']}, fitted as of {info['model_as_of_date']}, "
        f"k = {verdict['selected_k']} ({verdict['k_source']})\n"
    )
    print_segments(segments, "accounts")
    print_groups(groups, "accounts")
    for line in changes:
        say()
        paragraph(line)
    say(f"\nVerdict: {verdict['verdict']}")
    paragraph(verdict["explanation"])
    if drift:
        alarms = ", ".join(
            f"{row['feature']} {row['psi']:.2f} ({row['status']})" for row in drift if row["status"] != "ok"
        )
        say("\nDrift: " + (alarms or f"none (the highest index is {drift[0]['psi']:.3f})"))
        paragraph(info["promotion_advice"])


def _changes(db: DuckDBPyConnection) -> list[str]:
    """Who has no segment, and whose behaviour has changed."""
    lines = []
    without = "select unsegmented_reason, count(*) as n from customer_segments where segment_id is null group by all"
    if reasons := db.sql(f"{without} order by n desc, 1").fetchall():
        lines.append(f"Without a segment: {'; '.join(f'{count:,} {reason}' for reason, count in reasons)}.")
    signals = db.sql("select signal, count(*) as n from behavior_changes group by all order by n desc, 1").fetchall()
    counts = "count(distinct account_id), count(distinct account_id) filter (is_adverse)"
    ((changed, adverse),) = db.sql(f"select {counts} from behavior_changes").fetchall()
    listed = ", ".join(f"{signal.replace('_', ' ')} {count:,}" for signal, count in signals)
    said = f"{changed:,} accounts, {adverse:,} of them for the worse ({listed}). The table behavior_changes lists them."
    return [*lines, f"Changed behaviour: {said if changed else 'none.'}"]


def print_segments(segments: list[dict], noun: str) -> None:
    rows = [
        (
            row["segment_id"],
            row["segment_name"],
            f"{row['population_size']:,}",
            f"{row['population_share']:.1%}",
            standing(row, segments),
        )
        for row in segments
    ]
    print_table(["id", "segment", noun, "share", "standing"], rows)


def print_groups(groups: list[dict], noun: str) -> None:
    if len(groups) > 1:
        say()
        rows = [
            (
                g["natural_group_id"],
                g["group_name"],
                f"{g['population_size']:,}",
                f"{g['population_share']:.1%}",
                f"{g['support']:.0%}",
            )
            for g in groups
        ]
        print_table(["id", "natural group", noun, "share", "support"], rows)
    for group in groups:
        if group["tentative_splits"]:
            paragraph(f"Tentative, within group {group['natural_group_id']}: {group['tentative_splits']}.")


def _print_releases(home: Home) -> None:
    rows = [
        (r.id, r.manifest["made_from"]["key"], r.manifest["model_id"], r.manifest["published_at"], state)
        if r.has_manifest
        else (r.id, "(damaged)", "", "", state)
        for r, state in states(home).items()
        if not r.is_pruned
    ]
    print_table(["release", "made from", "model", "written", "state"], rows)


def _print_last_failure(home: Home) -> None:
    if home.record.exists() and not os.access(home.record, os.R_OK):
        say("\nOnly the home's owner can see its failures.")
        return
    entries = Record(home).entries()
    failures = [position for position, entry in enumerate(entries) if entry.outcome in ("rejected", "failed")]
    if not failures:
        say("\nLast failure: none")
        return
    last = entries[failures[-1]]
    mended = any(entry.extract == last.extract and entry.outcome == "published" for entry in entries[failures[-1] :])
    say(f"\nLast failure: {last.extract}, {last.outcome} at {last.time}{', published since' if mended else ''}")
    say(last.message.partition("\n")[0] if mended else last.message)
