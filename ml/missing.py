"""What becomes of rows with missing values."""

import numpy as np
import pandas as pd
from sklearn.impute import KNNImputer

# Leaving out rows assumes least, so it is done while it loses no more than this share of them.
MAX_LOST = 0.1
# A row with a larger share of its values missing has too little left to fill them from.
MAX_MISSING = 0.25
DONORS = 500


def rows_to_keep(values: pd.DataFrame) -> pd.Series:
    missing = values.isna().mean(axis=1)
    return missing <= (MAX_MISSING if (missing > 0).mean() > MAX_LOST else 0)


def fill_from_neighbours(values: pd.DataFrame) -> pd.DataFrame:
    """Each missing value becomes that of the most similar of some rows: hot-deck imputation.

    A mean would put such rows between two groups, where they would look like a third.
    """
    is_incomplete = values.isna().any(axis=1)
    if not is_incomplete.any():
        return values
    ranks = values.rank(method="dense") - 1
    spreads, rng = ranks.std().clip(lower=1).to_numpy(), np.random.default_rng(0)
    # Without noise to break ties, all the rows that are alike would get the same donor.
    places = (ranks + rng.uniform(-0.1, 0.1, ranks.shape)) / spreads
    imputer = KNNImputer(n_neighbors=1, keep_empty_features=True).fit(
        places.iloc[rng.permutation(len(places))[:DONORS]]
    )
    taken = (imputer.transform(places[is_incomplete]) * spreads).round().astype(int)
    filled = values.copy()
    for position, name in enumerate(values):
        filled.loc[is_incomplete, name] = np.unique(values[name].dropna())[taken[:, position]]
    return filled
