"""Whether a table has separated groups, and what lies between its segments. docs/groups.md explains the method."""

from functools import partial

import numpy as np
import pandas as pd

from ml.evidence.groups.consensus import Groups, consensus, is_settled
from ml.evidence.groups.search import search
from ml.parallel import run_all

__all__ = ["Groups", "find_groups"]

SEARCHES_AT_A_TIME = 4
# Where the searches disagree, more are made until they have seen this many rows in all, within these bounds.
ROW_BUDGET, MOST_SEARCHES = 48_000, (12, 32)


def find_groups(raw: pd.DataFrame, *, seed: int = 42, min_share: float = 0.02) -> Groups:
    """Search resampled rows for valleys several times, and keep the splits that hold.

    The columns are numbers, or have pandas' `category` type. A group holds at least `min_share` of the rows.
    """
    is_category = (raw.dtypes == "category").to_numpy()
    values = np.column_stack([c.cat.codes if c.dtype == "category" else c.to_numpy(float) for _, c in raw.items()])
    if not np.isfinite(values).all():
        raise ValueError("raw must hold finite numbers only")
    # Sorted, so that the order of the rows is of no account.
    order = np.lexsort(values.T)
    one_search = partial(search, values[order].astype(float), is_category, min_share)
    searches: list[np.ndarray] = []
    while True:
        searches += run_all(partial(one_search, (seed, len(searches) + n)) for n in range(SEARCHES_AT_A_TIME))
        groups = consensus(np.array(searches), min_share)
        if is_settled(groups) or len(searches) >= np.clip(ROW_BUDGET / len(raw), *MOST_SEARCHES):
            return groups.take(np.argsort(order))
