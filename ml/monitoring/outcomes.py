"""How segments differ in something that the model never saw, and how much of it they explain."""

import numpy as np
import pandas as pd
from scipy import stats

# Intervals hold 95%, and at most this share of the differences that are called real is expected to be chance.
ALPHA = 0.05


def compare_rates(happened: pd.Series, segments: pd.Series) -> pd.DataFrame:
    """Per segment: the rate, its Clopper-Pearson interval, and Fisher's test against all other rows."""
    counts = happened.astype(int).groupby(segments).agg(["size", "sum"])
    rows, events = counts["size"], counts["sum"]
    chance = stats.hypergeom(rows.sum(), events.sum(), rows)
    return pd.DataFrame(
        {
            "rows": rows,
            "events": events,
            "value": events / rows,
            "low": np.where(events > 0, stats.beta.ppf(ALPHA / 2, events, rows - events + 1), 0),
            "high": np.where(events < rows, stats.beta.isf(ALPHA / 2, events + 1, rows - events), 1),
            "portfolio_value": events.sum() / rows.sum(),
            "p_value": np.minimum(1, 2 * np.minimum(chance.cdf(events), chance.sf(events - 1))),
        }
    )


def compare_medians(values: pd.Series, segments: pd.Series) -> pd.DataFrame:
    """Per segment: the median, its interval from order statistics, and the Mann-Whitney test against all other rows."""
    table = pd.DataFrame({segment: _median(part) for segment, part in values.groupby(segments)}).T
    ranks, rows = values.rank(), values.groupby(segments).size()
    error = ranks.std() * np.sqrt(1 / rows - 1 / len(values))
    z = ((ranks.groupby(segments).mean() - ranks.mean()) / error.where(error > 0)).fillna(0)
    return table.assign(rows=rows, portfolio_value=values.median(), p_value=2 * stats.norm.sf(z.abs()))


def stands_out(table: pd.DataFrame) -> pd.Series:
    """Of many comparisons, some differ by chance. Benjamini and Hochberg's adjustment allows for that."""
    is_apart = (table.low > table.portfolio_value) | (table.high < table.portfolio_value)
    return is_apart & (stats.false_discovery_control(table.p_value) <= ALPHA)


def explained(values: pd.Series, parts: pd.Series) -> float:
    """The share of the variance in rank that lies between the parts, less what as many random parts would explain."""
    ranks = values.astype(float).rank()
    within = ranks - ranks.groupby(parts).transform("mean")
    freedom = len(ranks) - parts[ranks.index].nunique()
    return max(0, 1 - (within**2).sum() / freedom / ranks.var()) if freedom and ranks.var() > 0 else np.nan


def _median(values: pd.Series) -> dict[str, float]:
    ordered, outside = np.sort(values), int(stats.binom.ppf(ALPHA / 2, len(values), 0.5))
    low, high = (ordered[outside - 1], ordered[-outside]) if outside else (np.nan, np.nan)  # Under 6 rows.
    return {"value": float(np.median(ordered)), "low": low, "high": high}
