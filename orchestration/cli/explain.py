"""`berka explain`: why an account is in its segment."""

from duckdb import DuckDBPyConnection

from orchestration import sql
from orchestration.cli.query import connect, print_json, records, summary_of
from orchestration.cli.terminal import paragraph, print_table, say, synthetic_mark
from orchestration.config import features
from orchestration.errors import UsageError
from orchestration.home import Home
from orchestration.home.releases.ancestry import require_release
from orchestration.home.releases.release import Release
from orchestration.segments.summary import Row, Summary

TABLES = "customer_segments", "customer_behavior_features", "behavioral_outliers", "behavior_changes", "segment_history"
SIGNALS = {
    "distance from the centre": ("centroid_distance", "centroid_distance_flag"),
    "mixture membership": ("gmm_max_membership_probability", "low_gmm_membership_flag"),
    "robust deviation": ("robust_deviation_score", "robust_deviation_flag"),
    "isolation forest": ("isolation_anomaly_score", "isolation_forest_flag"),
}


def explain(home: Home, release_id: str | None, account: str, as_json: bool) -> None:
    release = require_release(home, release_id)
    with connect(release) as db:
        found, summary = _look_up(db, release, account), summary_of(db, release)
    if as_json:
        print_json(found)
        return
    say(f"Account {account}, as of {release.as_of}{synthetic_mark(release)}")
    if not found["features"]:
        say("It is no longer in the extract.")
    elif found["segment_id"] is None:
        say(f"It has no segment: {found['unsegmented_reason']}.")
    else:
        profiles = {row["segment_id"]: row for row in summary.tables["segment_profiles"]}
        _print_segment(found, profiles, summary, release.manifest["model_definition"]["features"])
        _print_outliers(found["outliers"], profiles[found["segment_id"]])
    if found["features"] and summary.changed:
        say("\nChanges in its behaviour" + ("" if found["changes"] else ": none"))
        for change in found["changes"]:
            say(f"- {change['description']}")
    say("\nHistory")
    history = [
        (row["as_of_date"], row["segment_name"] or "(none)", row.get("account_status") or "", row["model_id"])
        for row in found["history"]
    ]
    print_table(["as of", "segment", "status", "model"], history)


def _look_up(db: DuckDBPyConnection, release: Release, account: str) -> Row:
    """Its row of `customer_segments`, with those of the other tables."""
    segments = db.table("customer_segments")
    is_text = segments.select("account_id").types == ["VARCHAR"]
    typed = sql.macros().to_text_id("$1") if is_text else sql.macros().to_integer("$1", "'.'")
    segment, values, outliers, changes, history = (
        records(db, f"from {table} where account_id = {typed} order by all", account)
        if table in release.table_names
        else []
        for table in TABLES
    )
    if not history:
        raise UsageError(f"There is no account {account} in release {release.id}.")
    return {
        **next(iter(segment), dict.fromkeys(segments.columns)),
        **{"account_id": history[0]["account_id"], "release_id": release.id, "as_of_date": release.as_of},
        "is_synthetic": release.is_synthetic,
        "features": next(iter(values), None),
        "outliers": next(iter(outliers), None),
        "changes": sorted(changes, key=lambda change: change["since_month"]),
        "history": history,
    }


def _print_segment(row: Row, profiles: dict[int, Row], summary: Summary, names: list[str]) -> None:
    own, other, values = profiles[row["segment_id"]], profiles[row["runner_up_segment_id"]], row["features"]
    paragraph(
        f"It is in segment {own['segment_id']}, {own['segment_name']} ({summary.standing(own).lower()}). "
        f"That centre is {row['assignment_margin']:.0%} closer than the runner-up, segment {other['segment_id']}, "
        f"{other['segment_name']}.{' The account is dormant.' if row['is_dormant'] else ''}"
    )
    if reason := row.get("segment_reason"):
        paragraph(f"Why: {reason}.")
    say()
    rows = [
        (name, *(_in_words(v, name) for v in (values[name], own[f"median_{name}"], other[f"median_{name}"])))
        for name in names
    ]
    print_table(["feature", "this account", "segment's median", "runner-up's median"], rows)


def _print_outliers(row: Row, segment: Row) -> None:
    feature = row["top_robust_deviation_feature"]
    outcome = ", a behavioural outlier" if row["is_behavioral_outlier"] else ""
    say(f"\nOutlier signals: {row['outlier_signal_count']} of 4{outcome}")
    print_table(
        ["signal", "score", "flag"],
        [(name, f"{row[s]:.3f}", "yes" if row[f] else "no") for name, (s, f) in SIGNALS.items()],
    )
    far = row["outside_training_range"]
    paragraph(
        f"It differs most from its segment in {feature}: {_in_words(row['top_robust_feature_value'], feature)} against "
        f"{_in_words(segment[f'median_{feature}'], feature)}. "
        f"{f'Its {far} lies far outside the training data. ' if far else ''}Unusual means neither fraud nor error."
    )


def _in_words(value: float | None, feature: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    known = features.catalogue().get(feature)
    return "" if value is None else features.in_words(float(value), known.unit if known else "")
