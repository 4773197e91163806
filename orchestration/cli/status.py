"""`berka status`, and the summary of a release that a run prints."""

from orchestration.cli.query import connect, records
from orchestration.cli.terminal import paragraph, print_table, standing, synthetic_mark
from orchestration.home import Home
from orchestration.home.record import Record
from orchestration.home.releases.release import Release, all_releases, current_release


def status(home: Home) -> None:
    print(f"Home: {home.path}")
    if release := current_release(home):
        print_release(release)
        print()
        _print_releases(home, release)
    else:
        print("Nothing is published yet. `berka run EXTRACT` publishes one; `berka demo` shows how it looks.")
    _print_last_failure(home)


def print_release(release: Release) -> None:
    with connect(release) as db:
        (info,), (verdict,) = records(db, "from release_info"), records(db, "from segmentation_verdict")
        segments, drift = records(db, "from segment_profiles"), records(db, "from feature_drift order by psi desc")
    print(
        f"Release {release.id}{synthetic_mark(release)}: extract {info['extract']}, "
        f"{info['segmented_accounts']:,} of {info['accounts']:,} accounts segmented"
    )
    print(
        f"Active model: {info['model_id']}, fitted as of {info['model_as_of_date']}, "
        f"k = {verdict['selected_k']} ({verdict['k_source']})\n"
    )
    print_segments(segments, "accounts")
    print(f"\nVerdict: {verdict['verdict']}")
    paragraph(verdict["explanation"])
    if drift:
        alarms = ", ".join(
            f"{row['feature']} {row['psi']:.2f} ({row['status']})" for row in drift if row["status"] != "ok"
        )
        print("\nDrift:", alarms or f"none (the highest index is {drift[0]['psi']:.3f})")
        paragraph(info["promotion_advice"])


def print_segments(segments: list[dict], noun: str) -> None:
    rows = [
        (
            row["segment_id"],
            row["segment_name"],
            f"{row['population_size']:,}",
            f"{row['population_share']:.1%}",
            standing(row["is_distinct_group"], row["group_id"], row["stability"]),
        )
        for row in segments
    ]
    print_table(["id", "segment", noun, "share", "standing"], rows)


def _print_releases(home: Home, current: Release) -> None:
    releases = {release.id: release for release in all_releases(home)}
    states = {entry.release_id: "rolled back" for entry in Record(home).entries() if entry.outcome == "rolled_back"}
    earlier = current.manifest["previous"]
    while earlier in releases:
        states[earlier], earlier = "earlier", releases[earlier].manifest["previous"]
    states[current.id] = "current"
    rows = [
        (
            id_,
            r.manifest["made_from"]["key"],
            r.manifest["model_id"],
            r.manifest["published_at"],
            states.get(id_, "never published"),
        )
        for id_, r in releases.items()
    ]
    print_table(["release", "made from", "model", "written", "state"], rows)


def _print_last_failure(home: Home) -> None:
    entries = Record(home).entries()
    failures = [position for position, entry in enumerate(entries) if entry.outcome in ("rejected", "failed")]
    if not failures:
        print("\nLast failure: none")
        return
    last = entries[failures[-1]]
    mended = any(entry.extract == last.extract and entry.outcome == "published" for entry in entries[failures[-1] :])
    print(f"\nLast failure: {last.extract}, {last.outcome} at {last.time}{', published since' if mended else ''}")
    print(last.message.partition("\n")[0] if mended else last.message)
