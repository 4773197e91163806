"""Pictures of the segments, their outliers and their changes."""

from typing import Any

import numpy as np
import pandas as pd

from ml.outliers.signals import FLAGS
from ml.segmentation.preprocessing import sample_rows
from orchestration.report.charts import GREY, INK, Figure, categories, figure, heat_map, numbers, rule, text
from orchestration.report.subject import SYMBOLS, Subject, plain_rows

MOST_POINTS = 3_000
LEFT = {"went_dormant": "Gone dormant", "closed": "Closed"}
SIGNALS = ["Far from its centre", "Between groups", "Extreme in one feature", "Easily isolated"]


def centres(s: Subject) -> Figure:
    return heat_map(s.centres.rename(index=s.names, columns=lambda name: s.feature(name).label).T, "+z.1f", limit=2.5)


def services(s: Subject) -> Figure:
    rates = s.tables["segment_profiles"].set_index("segment_name").filter(regex="^rate_")
    return heat_map(rates.rename(columns=lambda name: s.feature(name.removeprefix("rate_")).label).T, ".0%")


def plane(s: Subject) -> Figure:
    shares = [*s.tables["pca_variance"].explained_variance_ratio, 0]
    return _scatter(
        s, s.plane, s.sample.labels, *(f"Component {n + 1} ({shares[n]:.0%} of the variance)" for n in (0, 1))
    )


def tsne(s: Subject) -> Figure:
    return _scatter(s, np.asarray(s.tsne), s.sample.labels, "t-SNE 1 (no unit)", "t-SNE 2 (no unit)")


def outlier_counts(s: Subject) -> dict[str, int]:
    return dict(zip(SIGNALS, s.tables["behavioral_outliers"][FLAGS].sum(), strict=True))


def outlier_scatter(s: Subject) -> Figure:
    table = s.tables["behavioral_outliers"]
    points = np.column_stack([table.centroid_distance, 1 - table.gmm_max_membership_probability])
    chart = _scatter(
        s, points, table.segment_id.to_numpy(), "Distance from the segment's centre (SD)", "Membership uncertainty"
    )
    flagged = points[table.is_behavioral_outlier]
    flagged = flagged[sample_rows(len(flagged), MOST_POINTS // 10, 0)]
    ring = {"symbol": "circle-open", "size": 11, "color": INK}
    chart["data"].append(
        {
            "x": numbers(flagged[:, 0]),
            "y": numbers(flagged[:, 1]),
            "mode": "markers",
            "marker": ring,
            "name": "Behavioural outlier",
        }
    )
    return chart


def top_outliers(s: Subject) -> list[dict[str, Any]]:
    table = s.tables["behavioral_outliers"]
    top = table[table.is_behavioral_outlier].nlargest(10, ["outlier_signal_count", "composite_outlier_percentile"])
    return plain_rows(top.drop(columns="account_id"))


def drift(s: Subject) -> Figure:
    table = s.tables["feature_drift"].sort_values("psi")
    colours = [GREY if status == "ok" else "#b35806" for status in table.status]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": numbers(table.psi),
        "marker": {"color": colours},
        "texttemplate": "%{x:.2f}",
        "textposition": "outside",
    }
    return figure(
        [bars],
        "Population stability index",
        height=70 + 24 * len(table),
        xaxis={"range": [0, 1.2 * max(table.psi.max(), s.drift.warn)]},
        yaxis=categories([s.feature(name).label for name in table.feature], 40),
        shapes=[rule("x", s.drift.warn, "warns")],
    )


def changes_by_segment(s: Subject) -> pd.DataFrame:
    """Accounts per signal (rows, adverse ones first) and segment (columns)."""
    changes = s.tables["behavior_changes"].merge(s.tables["customer_segments"], on="account_id")
    counts = pd.crosstab([~changes.is_adverse, changes.signal], changes.segment_name.fillna("No segment"))
    return counts.reindex(columns=[*s.names.values(), "No segment"], fill_value=0).droplevel(0)


def movements(s: Subject) -> dict[str, Any]:
    """Counts by kind of movement, and for each cohort the share that moved among those segmented both times."""
    table = s.tables["segment_migration"]
    both = table[table.movement.isin(["moved", "stayed"])]
    moved = (
        both.accounts.where(both.movement == "moved", 0).groupby(both.cohort).sum()
        / both.groupby("cohort").accounts.sum()
    )
    return {"counts": table.groupby("movement").accounts.sum().to_dict(), "moved": moved.to_dict()}


def migration(s: Subject) -> Figure:
    table = s.tables["segment_migration"]
    ends = {}
    for side, absent in (("from", "new"), ("to", "gone")):
        outside = np.where(table.movement == absent, "Opened since" if absent == "new" else "Gone", "Not segmented")
        for movement, name in ({"came_back": "Dormant or closed"} if side == "from" else LEFT).items():
            outside = np.where(table.movement == movement, name, outside)
        ends[side] = table[f"{side}_segment_name"].fillna(pd.Series(outside, index=table.index))
        ends[f"{side}_colour"] = [
            GREY if pd.isna(segment) else s.colour(segment) for segment in table[f"{side}_segment_id"]
        ]
    flows = table.assign(**ends).groupby(list(ends), sort=False).accounts.sum().reset_index()
    nodes = [
        (side, *node)
        for side in ("from", "to")
        for node in dict.fromkeys(zip(flows[side], flows[f"{side}_colour"], strict=True))
    ]
    place = {(side, name): position for position, (side, name, _) in enumerate(nodes)}
    link = {
        "source": [place["from", name] for name in flows["from"]],
        "target": [place["to", name] for name in flows["to"]],
        "value": numbers(flows.accounts, 12),
        "color": [f"rgba({int(c[1:3], 16)},{int(c[3:5], 16)},{int(c[5:], 16)},0.3)" for c in flows.from_colour],
    }
    node = {
        "label": [text(name) for _, name, _ in nodes],
        "color": [colour for *_, colour in nodes],
        "pad": 18,
        "line": {"width": 0},
    }
    return figure([{"type": "sankey", "node": node, "link": link, "valueformat": ",d"}], height=440)


def _scatter(s: Subject, points: np.ndarray, segments: np.ndarray, x: str, y: str) -> Figure:
    shown = sample_rows(len(points), MOST_POINTS, 0)
    traces = []
    for segment, name in s.names.items():
        own = points[shown][segments[shown] == segment]
        own = own[own[:, 0].argsort()]  # Rows come in the order of their ids, which the page must not give away.
        marker = {"color": s.colour(segment), "symbol": SYMBOLS[s.slots[segment]], "size": 6, "opacity": 0.65}
        traces.append(
            {
                "x": numbers(own[:, 0], 3),
                "y": numbers(own[:, 1], 3),
                "mode": "markers",
                "marker": marker,
                "name": text(name),
                "hoverinfo": "name",
            }
        )
    chart = figure(traces, x, y, height=480, showlegend=True)
    chart["layout"]["legend"]["itemsizing"] = "constant"
    return chart
