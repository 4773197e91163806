"""One table for each verdict, with the k to pin and its true number of groups."""

import numpy as np
import pandas as pd

_rng = np.random.default_rng(5)


def _frame(values):
    return pd.DataFrame(values).add_prefix("x")


def _band_and_island():
    band = np.column_stack([_rng.uniform(0, 30, 700) + _rng.normal(size=700)] * 2) + _rng.normal(size=(700, 2))
    return np.vstack([band, _rng.normal([28, 2], 1, (200, 2))])


TABLES = {
    "distinct": (_frame(9 * np.eye(8)[_rng.integers(0, 8, 900)] + _rng.normal(size=(900, 8))), None, 8),
    "partly_distinct": (_frame(_band_and_island()), 4, 2),
    "continuum": (_frame(_rng.normal(size=(700, 1)) + 0.5 * _rng.normal(size=(700, 4))), 2, 1),
    "no_structure": (_frame(_rng.normal(size=(700, 5))), None, 1),
}
