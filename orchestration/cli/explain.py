"""`berka explain`: why an account is in its segment."""

from typing import Any

from orchestration import sql
from orchestration.cli.query import connect, records
from orchestration.cli.terminal import paragraph, print_table, say, standing, synthetic_mark
from orchestration.config import features
from orchestration.errors import UsageError
from orchestration.home import Home
from orchestration.home.releases.ancestry import require_release

Row = dict[str, Any]
SIGNALS = {
    "distance from the centre": ("centroid_distance", "centroid_distance_flag"),
    "mixture membership": ("gmm_max_membership_probability", "low_gmm_membership_flag"),
    "robust deviation": ("robust_deviation_score", "robust_deviation_flag"),
    "isolation forest": ("isolation_anomaly_score", "isolation_forest_flag"),
}


def explain(home: Home, release_id: str | None, account: str) -> None:
    release = require_release(home, release_id)
    with connect(release) as db:
        is_text = db.table("customer_segments").select("account_id").types == ["VARCHAR"]
        typed = sql.macros().to_text_id("$1") if is_text else sql.macros().to_integer("$1", "'.'")
        is_it = f"account_id = {typed}"
        segment, values, outliers, history = (
            records(db, f"from {table} where {is_it} order by all", account)
            for table in ("customer_segments", "customer_behavior_features", "behavioral_outliers", "segment_history")
        )
        profiles = {row["segment_id"]: row for row in records(db, "from segment_profiles")}
        has_changes = "behavior_changes" in release.table_names
        changes = (
            records(db, f"from behavior_changes where {is_it} order by since_month", account) if has_changes else []
        )
    if not history:
        raise UsageError(f"There is no account {account} in release {release.id}.")
    say(f"Account {account}, as of {release.as_of}{synthetic_mark(release)}")
    if not segment:
        say("It is no longer in the extract.")
    elif segment[0]["segment_id"] is None:
        say(f"It has no segment: {segment[0]['unsegmented_reason']}.")
    else:
        _print_segment(segment[0], values[0], profiles, release.manifest["model_definition"]["features"])
        _print_outliers(outliers[0])
    if segment and has_changes:
        say("\nChanges in its behaviour" + ("" if changes else ": none"))
        for change in changes:
            say(f"- {change['description']}")
    say("\nHistory")
    print_table(
        ["as of", "segment", "status", "model"],
        [
            (r["as_of_date"], r["segment_name"] or "(none)", r.get("account_status") or "", r["model_id"])
            for r in history
        ],
    )


def _print_segment(row: Row, values: Row, profiles: dict[int, Row], names: list[str]) -> None:
    own, other = profiles[row["segment_id"]], profiles[row["runner_up_segment_id"]]
    paragraph(
        f"It is in segment {own['segment_id']}, {own['segment_name']} "
        f"({standing(own, profiles.values())}). That centre is "
        f"{row['assignment_margin']:.0%} closer than the runner-up, segment {other['segment_id']}, "
        f"{other['segment_name']}.{' The account is dormant.' if row['is_dormant'] else ''}"
    )
    say()
    rows = [
        (name, *(_in_words(v, name) for v in (values[name], own[f"median_{name}"], other[f"median_{name}"])))
        for name in names
    ]
    print_table(["feature", "this account", "segment's median", "runner-up's median"], rows)


def _print_outliers(row: Row) -> None:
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
        f"{_in_words(row['top_robust_feature_segment_median'], feature)}. "
        f"{f'Its {far} lies far outside the training data. ' if far else ''}Unusual means neither fraud nor error."
    )


def _in_words(value: float | None, feature: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    known = features.catalogue().get(feature)
    return "" if value is None else features.in_words(float(value), known.unit if known else "")
