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
    """Each missing value becomes that of the most similar of the first rows: hot-deck imputation.

    A mean would put such rows between two groups, where they would look like a third.
    """
    is_incomplete = values.isna().any(axis=1)
    if not is_incomplete.any():
        return values
    ranks = values.rank(method="dense") - 1
    spreads = ranks.std().clip(lower=1e-9)
    imputer = KNNImputer(n_neighbors=1, keep_empty_features=True).fit(ranks[:DONORS] / spreads)
    taken = (imputer.transform(ranks[is_incomplete] / spreads) * spreads.to_numpy()).round().astype(int)
    filled = values.copy()
    for position, name in enumerate(values):
        filled.loc[is_incomplete, name] = np.unique(values[name].dropna())[taken[:, position]]
    return filled
