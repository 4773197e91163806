"""Building blocks for Plotly figures. They are plain dicts, because Plotly's Python classes take long to validate."""

import html
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

Figure = dict[str, Any]

INK, GREY, FAINT = "#1f2933", "#7b8794", "#e4e7eb"
DIVERGING = [[0, "#2166ac"], [0.5, "#f7f7f7"], [1, "#b35806"]]
SEQUENTIAL = [[0, "#f7f7f7"], [1, "#9fb3c8"]]


def figure(traces: list[dict], x: str = "", y: str = "", height: int = 250, **layout: Any) -> Figure:
    axis = {"gridcolor": FAINT, "zeroline": False, "automargin": True, "fixedrange": True}
    for name, title in (("xaxis", x), ("yaxis", y)):
        layout[name] = (
            axis | {"title": {"text": text(title), "standoff": 8, "font": {"size": 12}}} | layout.get(name, {})
        )
    defaults = {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "showlegend": False,
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0},
    }
    return {"data": traces, "layout": defaults | layout}


def text(words: object, width: int = 200) -> str:
    """Plotly reads tags in labels, so users' text is escaped."""
    return "<br>".join(html.escape(line, quote=False) for line in textwrap.wrap(str(words), width))


def numbers(values: Iterable[float], digits: int = 5) -> list[float | None]:
    """Rounded to keep the page light. JSON has no NaN."""
    return [float(f"{value:.{digits}g}") if np.isfinite(value) else None for value in np.asarray(values, dtype=float)]


def line(x: Iterable[float], y: Iterable[float], name: str, colour: str = INK, dash: str = "solid") -> dict:
    return {
        "x": numbers(x),
        "y": numbers(y),
        "name": name,
        "mode": "lines+markers",
        "line": {"color": colour, "dash": dash},
    }


def rule(axis: str, at: float, label: str = "", colour: str = GREY) -> dict:
    """A dotted line across the plot, at this value of `axis`."""
    other = "y" if axis == "x" else "x"
    place = {f"{axis}0": at, f"{axis}1": at, f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1}
    caption = {
        "text": label,
        "textposition": "end",
        "textangle": 0,
        "xanchor": "left",
        "yanchor": "top",
        "font": {"size": 11, "color": GREY},
    }
    return {"type": "line", "line": {"color": colour, "width": 1.5, "dash": "dot"}, "label": caption, **place}


def categories(labels: Iterable[object], width: int, **more: Any) -> dict:
    """An axis of positions 0, 1, ... with these labels, which may then repeat or look like numbers."""
    ticks = [text(label, width) for label in labels]
    return {
        "tickvals": list(range(len(ticks))),
        "ticktext": ticks,
        "showgrid": False,
        "ticks": "outside",
        "tickcolor": "white",
        **more,
    }


def heat_map(table: pd.DataFrame, form: str, limit: float | None = None, label_width: int = 14) -> Figure:
    """Centred on zero if there is a `limit`, else for shares from 0 to 1."""
    colours = (
        {"colorscale": DIVERGING, "zmin": -limit, "zmax": limit}
        if limit
        else {"colorscale": SEQUENTIAL, "zmin": 0, "zmax": 1}
    )
    cells = [["" if pd.isna(value) else format(value, form) for value in row] for row in table.to_numpy(float)]
    trace = {
        "type": "heatmap",
        "z": [numbers(row) for row in table.to_numpy(float)],
        "text": cells,
        "texttemplate": "%{text}" if table.shape[1] <= 20 else "",
        "hovertemplate": "%{y}<br>%{x}: %{text}<extra></extra>",
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    slanted = table.shape[1] > 9
    return figure(
        [trace | colours],
        height=(150 if slanted else 80) + (28 if len(table) <= 20 else 16) * len(table),
        xaxis=categories(table.columns, 40 if slanted else label_width, side="top", tickangle=-40 if slanted else 0),
        yaxis=categories(table.index, 40, autorange="reversed"),
    )
