"""What the report shows of the model's inputs."""

import numpy as np

from orchestration.config.features import side_by_side
from orchestration.report.charts import Scale, area
from orchestration.report.subject import Subject, plain_rows
from orchestration.segments.summary import Row

BINS, MOST_PAIRS, MOST_COMPONENTS = 30, 6, 4


def histogram(s: Subject, name: str, transformed: bool) -> tuple[str, str, str]:
    """Its outline, and the values at its two ends."""
    values = s.sample.scaled[:, s.sample.raw.columns.get_loc(name)] if transformed else s.sample.raw[name].to_numpy()
    low, high = values.min(), values.max()
    ends = (f"{low:+z.1f}", f"{high:+z.1f}") if transformed else side_by_side(low, high, s.feature(name).unit)
    return area(np.histogram(Scale.around(values, 0).percent(values), BINS, (0, 100))[0], steps=True), *ends


def strongest_pairs(s: Subject) -> list[Row]:
    pairs = s.tables["feature_correlations"].dropna()
    return plain_rows(pairs.loc[pairs.spearman.abs().nlargest(MOST_PAIRS).index])


def components(s: Subject) -> list[Row]:
    """The first ones, each with the features that weigh most in it."""
    loadings, rows = s.tables["pca_loadings"].set_index("feature"), s.rows("pca_variance")[:MOST_COMPONENTS]
    for row in rows:
        weights = loadings.loading[loadings.component == row["component"]]
        heaviest = weights[weights.abs().nlargest(3).index]
        row["weights"] = ", ".join(f"{s.feature(name).label} ({weight:+z.2f})" for name, weight in heaviest.items())
    return rows
