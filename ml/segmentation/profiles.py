"""What each segment is like, in numbers."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd


def statistics(frame: pd.DataFrame, segments: pd.Series, medians: Sequence[str], rates: Sequence[str]) -> pd.DataFrame:
    """Per segment: `population_size`, `population_share`, `median_*` and `rate_*`."""
    sizes = segments.value_counts().sort_index()
    parts = [
        pd.DataFrame({"population_size": sizes, "population_share": sizes / len(segments)}),
        frame[list(medians)].astype(float).groupby(segments).median().add_prefix("median_"),
        frame[list(rates)].astype(float).groupby(segments).mean().add_prefix("rate_"),
    ]
    return pd.concat(parts, axis=1).rename_axis("segment_id")


def portfolio(frame: pd.DataFrame, medians: Sequence[str], rates: Sequence[str]) -> pd.Series:
    """The same statistics for all rows together."""
    return statistics(frame, pd.Series(0, index=frame.index), medians, rates).iloc[0]


def describe(
    table: pd.DataFrame, centres: pd.DataFrame, names: Mapping[int, str], standing: pd.DataFrame
) -> pd.DataFrame:
    """One row per centre, even if no row is near it: its name and standing, then the statistics in `table`."""
    head = pd.DataFrame(
        {"segment_name": pd.Series(names), "defining_features": centres.apply(defining_features, axis=1)}
    )
    profiles = head.rename_axis("segment_id").join(standing).join(table)
    profiles = profiles.fillna({"population_size": 0, "population_share": 0.0, "is_distinct_group": False})
    return profiles.astype({"population_size": int, "group_id": "Int64", "is_distinct_group": bool}).reset_index()


def confirmed(centres: pd.DataFrame, table: pd.DataFrame, overall: pd.Series) -> pd.DataFrame:
    """The centres, with 0 for each coordinate that the medians in `statistics` and `portfolio` contradict.

    In a skewed column a segment's mean can be low while its median is high, and readers are shown the median.
    """
    shifts = (table - overall).reindex(index=centres.index, columns="median_" + centres.columns)
    return centres.mask(np.sign(shifts.to_numpy(float)) * centres < 0, 0.0)


def defining_features(centre: pd.Series) -> str:
    return "; ".join(f"{_direction(value)} {name} ({value:+.2f} SD)" for name, value in _largest(centre, 3).items())


def descriptive_names(centres: pd.DataFrame, labels: Mapping[str, str]) -> dict[int, str]:
    """A name for each segment from its defining features; no two are the same."""
    names = pd.Series({segment: _describe(centre, labels) for segment, centre in centres.iterrows()})
    return names.mask(names.duplicated(keep=False), names + " (" + names.index.astype(str) + ")").to_dict()


def _describe(centre: pd.Series, labels: Mapping[str, str]) -> str:
    # A coordinate near zero would make "high" or "low" say more than the numbers do.
    marked = _largest(centre[centre.abs() >= 0.25], 2)
    text = ", ".join(f"{_direction(value)} {labels.get(name, name)}" for name, value in marked.items())
    return text[:1].upper() + text[1:] or "Near the average"


def _largest(centre: pd.Series, count: int) -> pd.Series:
    return centre[centre[centre != 0].abs().nlargest(count).index]


def _direction(value: float) -> str:
    return "high" if value > 0 else "low"
