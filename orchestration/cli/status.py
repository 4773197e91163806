"""`berka status`."""

import os
from typing import Any

from orchestration.cli.query import connect, print_json, summary_of
from orchestration.cli.summary import print_evidence, print_release
from orchestration.cli.terminal import paragraph, print_table, say
from orchestration.home import Home
from orchestration.home.record import Record
from orchestration.home.releases.ancestry import current_release, states
from orchestration.home.releases.release import Release
from orchestration.segments.summary import Row, Summary


def status(home: Home, as_json: bool) -> None:
    release = current_release(home)
    if as_json:
        about = {"home": home.path, "current": release and _described(release), "releases": _releases(home)}
        return print_json(about | ({"last_failure": _last_failure(home)} if _may_see_failures(home) else {}))
    say(f"Home: {home.path}")
    if release:
        summary = print_release(release)
        print_evidence(summary)
        _print_drift(summary)
        say()
        rows = [[value or "" for value in row.values()] for row in _releases(home)]
        print_table(["release", "made from", "model", "written", "state"], rows)
    else:
        say("Nothing is published yet. `berka run EXTRACT` publishes one; `berka demo` shows how it looks.")
    return _print_last_failure(home)


def _described(release: Release) -> dict[str, Any]:
    with connect(release) as db:
        summary = summary_of(db, release)
    words = {"headline": summary.headline, "changes": summary.changes, "next_steps": summary.steps}
    tables = {"segments": "segment_profiles", "groups": "natural_groups", "drift": "feature_drift"}
    return summary.info | summary.verdict | words | {key: summary.tables[name] for key, name in tables.items()}


def _print_drift(summary: Summary) -> None:
    if drift := sorted(summary.tables["feature_drift"], key=lambda row: -row["psi"]):
        alarms = ", ".join(f"{r['feature']} {r['psi']:.2f} ({r['status']})" for r in drift if r["status"] != "ok")
        say("Drift: " + (alarms or f"none (the highest index is {drift[0]['psi']:.3f})"))
        if not summary.info["promotion_advised"]:  # Or else it is a next step.
            paragraph(summary.info["promotion_advice"])


def _releases(home: Home) -> list[Row]:
    rows = [
        (r.id, r.manifest["made_from"]["key"], r.manifest["model_id"], r.manifest["published_at"], state)
        if r.has_manifest
        else (r.id, "(damaged)", None, None, state)
        for r, state in states(home).items()
        if not r.is_pruned
    ]
    return [dict(zip(("release_id", "made_from", "model_id", "published_at", "state"), r, strict=True)) for r in rows]


def _may_see_failures(home: Home) -> bool:
    return not home.record.exists() or os.access(home.record, os.R_OK)


def _last_failure(home: Home) -> Row | None:
    published: set[str] = set()
    for entry in reversed(Record(home).entries()):
        if entry.outcome in ("rejected", "failed"):
            about = {name: getattr(entry, name) for name in ("extract", "outcome", "time", "message")}
            return about | {"published_since": entry.extract in published}
        if entry.outcome == "published":
            published.add(entry.extract)
    return None


def _print_last_failure(home: Home) -> None:
    if not _may_see_failures(home):
        say("\nOnly the home's owner can see its failures.")
    elif last := _last_failure(home):
        since = ", published since" if last["published_since"] else ""
        say(f"\nLast failure: {last['extract']}, {last['outcome']} at {last['time']}{since}")
        say(last["message"].partition("\n")[0] if since else last["message"])
    else:
        say("\nLast failure: none")
