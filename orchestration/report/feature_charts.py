"""Pictures of the model's inputs."""

import numpy as np
import pandas as pd

from orchestration.report.charts import GREY, INK, Figure, figure, heat_map, line, numbers
from orchestration.report.subject import Subject

BINS = 30
MOST_COMPONENTS = 9


def distribution(s: Subject, name: str, transformed: bool) -> Figure:
    values = s.sample.scaled[:, s.sample.raw.columns.get_loc(name)] if transformed else s.sample.raw[name].to_numpy()
    counts, edges = np.histogram(values, BINS)
    bars = {
        "type": "bar",
        "x": numbers((edges[1:] + edges[:-1]) / 2, 10),
        "y": counts.tolist(),
        "marker": {"color": INK if transformed else GREY},
    }
    unit = "standard deviations" if transformed else s.feature(name).unit or "its own units"
    return figure([bars], unit, height=110, bargap=0.05, xaxis={"showgrid": False}, yaxis={"visible": False})


def correlations(s: Subject) -> Figure:
    pairs = s.tables["feature_correlations"]
    names = list(dict.fromkeys([*pairs.feature_a, *pairs.feature_b]))
    lower = pairs.pivot(index="feature_b", columns="feature_a", values="spearman").reindex(
        index=names[1:], columns=names[:-1]
    )
    return heat_map(_labelled(s, lower).rename(columns=lambda name: s.feature(name).label), "z.2f", limit=1)


def variance(s: Subject) -> Figure:
    table = s.tables["pca_variance"]
    bars = {
        "type": "bar",
        "x": numbers(table.component),
        "y": numbers(table.explained_variance_ratio),
        "name": "Each",
        "marker": {"color": GREY},
    }
    total = line(table.component, table.cumulative_variance_ratio, "Cumulative")
    ticks = {"dtick": 1 + len(table) // 25, "showgrid": False}
    return figure(
        [bars, total],
        "Principal component",
        "Share of the variance",
        showlegend=True,
        xaxis=ticks,
        yaxis={"tickformat": ".0%"},
    )


def loadings(s: Subject) -> Figure:
    table = (
        s.tables["pca_loadings"].pivot(index="feature", columns="component", values="loading").loc[s.sample.raw.columns]
    )
    return heat_map(_labelled(s, table.iloc[:, :MOST_COMPONENTS]).add_prefix("PC "), "+z.2f", limit=1)


def _labelled(s: Subject, table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(index=lambda name: s.feature(name).label)
