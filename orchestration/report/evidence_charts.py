"""Pictures of the evidence, and of how k was chosen."""

from typing import Any

from orchestration.report.charts import FAINT, GREY, INK, Figure, categories, figure, line, numbers, rule
from orchestration.report.subject import Subject

NULLS = {
    "uniform": ("Uniform box", GREY, "dot"),
    "shuffle": ("Shuffled columns", INK, "solid"),
    "copula": ("Same correlations", GREY, "dash"),
}


def density(s: Subject, boundary: dict[str, Any]) -> Figure:
    curve = {
        "x": numbers(boundary["density_position"]),
        "y": numbers(boundary["density"]),
        "mode": "lines",
        "hoverinfo": "skip",
    }
    ends = [rule("x", end, colour=s.colour(boundary[side])) for end, side in enumerate(["segment_a", "segment_b"])]
    return figure(
        [curve | {"fill": "tozeroy", "fillcolor": FAINT, "line": {"color": INK, "width": 1.5}}],
        y="Density",
        height=130,
        xaxis=categories(["first centre", "second centre"], 20),
        yaxis={"range": [0, 1.05], "showticklabels": False, "showgrid": False},
        shapes=[end | {"line": end["line"] | {"width": 3, "dash": "solid"}} for end in ends],
    )


def gaps(s: Subject) -> Figure:
    traces = [
        line(rows.k, rows.gap, *NULLS[null]) | {"error_y": {"array": numbers(rows.gap_sd), "thickness": 1, "width": 3}}
        for null, rows in s.tables["null_comparison"].groupby("null_model", sort=False)
    ]
    return _over_k(
        traces,
        "Gap in log inertia",
        len(s.names),
        "published",
        height=280,
        showlegend=True,
        yaxis={"rangemode": "tozero"},
    )


def stability(s: Subject) -> Figure:
    table = s.tables["segment_stability"]
    colours = [s.colour(segment) for segment in table.segment_id]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": numbers(table.jaccard),
        "marker": {"color": colours},
        "showlegend": False,
    }
    marks = [
        {
            "x": numbers(table[column]),
            "y": list(range(len(table))),
            "mode": "markers",
            "name": name,
            "marker": {"symbol": symbol, "size": 10, "color": INK},
        }
        for column, name, symbol in (
            ("coassignment", "Pairs that stay together", "diamond"),
            ("coassignment_chance", "…by chance", "diamond-open"),
        )
    ]
    return figure(
        [bars | {"width": 0.55, "name": "Jaccard"}, *marks],
        f"Overlap with its best match in a refit (bars; stable from {s.evidence.stable_jaccard:g})",
        height=100 + 32 * len(table),
        showlegend=True,
        xaxis={"range": [0, 1.03]},
        yaxis=categories([s.names[segment] for segment in table.segment_id], 40, autorange="reversed"),
        shapes=[rule("x", s.evidence.stable_jaccard)],
    )


def criterion(s: Subject, columns: list[str], title: str) -> Figure:
    """One line per algorithm that has the criterion, or per criterion if there are several."""
    table = s.tables["clustering_evaluation"]
    curves = [
        (rows.k, rows[column], algorithm if len(columns) == 1 else column.upper())
        for algorithm, rows in table.groupby("algorithm", sort=False)
        for column in columns
        if rows[column].notna().any()
    ]
    traces = [line(*curve, *style) for curve, style in zip(curves, [(INK, "solid"), (GREY, "dash")], strict=False)]
    return _over_k(traces, title, int(table.k[table.is_selected_solution].iloc[0]), "chosen", showlegend=True)


def _over_k(traces: list[dict], title: str, k: int, label: str, **layout: Any) -> Figure:
    return figure(
        traces,
        "Number of segments (k)",
        title,
        xaxis={"dtick": 1, "showgrid": False},
        shapes=[rule("x", k, label)],
        **layout,
    )
