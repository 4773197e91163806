"""The summary that a run, `berka status` and `berka assess` print."""

from orchestration.cli.query import connect, summary_of
from orchestration.cli.terminal import paragraph, print_list, print_table, say, synthetic_mark
from orchestration.home.releases.release import Release
from orchestration.segments.summary import Row, Summary


def print_release(release: Release) -> Summary:
    without = "select unsegmented_reason, count(*) as n from customer_segments where segment_id is null group by all"
    with connect(release) as db:
        summary, reasons = summary_of(db, release), db.sql(f"{without} order by n desc, 1").fetchall()
    info, verdict = summary.info, summary.verdict
    say(
        f"Release {release.id}{synthetic_mark(release)}: extract {info['extract']}, "
        f"{info['segmented_accounts']:,} of {info['accounts']:,} accounts segmented"
    )
    if reasons:
        paragraph(f"Without a segment: {'; '.join(f'{count:,} {reason}' for reason, count in reasons)}.")
    if info.get("history_from"):
        say(f"Transactions count from {info['history_from']}.")
    say(
        f"Active model: {info['model_id']}, fitted as of {info['model_as_of_date']}, "
        f"k = {verdict['selected_k']} ({verdict['k_source']})\n"
    )
    print_summary(summary)
    return summary


def print_summary(summary: Summary) -> None:
    say(f"Verdict: {summary.verdict['verdict']}")
    paragraph(f"{summary.headline}. {summary.meaning}")
    say()
    segments = [
        (row["segment_id"], row["segment_name"], *_size(row), summary.standing(row))
        for row in summary.tables["segment_profiles"]
    ]
    print_table(["id", "segment", summary.noun, "share", "is it real?"], segments)
    if len(groups := summary.tables["natural_groups"]) > 1:
        say()
        rows = [(row["natural_group_id"], row["group_name"], *_size(row), f"{row['support']:.0%}") for row in groups]
        print_table(["id", "natural group", summary.noun, "share", "support"], rows)
    print_list("What changed", summary.changes)
    print_list("What to do", summary.steps)
    if foresight := summary.info.get("foresight"):
        say()
        paragraph(foresight)


def print_evidence(summary: Summary) -> None:
    say("\nIn detail")
    paragraph(summary.verdict["explanation"])
    for group in summary.tables["natural_groups"]:
        if group["tentative_splits"]:
            paragraph(f"Tentative, within group {group['natural_group_id']}: {group['tentative_splits']}.")


def _size(row: Row) -> tuple[str, str]:
    return f"{row['population_size']:,}", f"{row['population_share']:.1%}"
