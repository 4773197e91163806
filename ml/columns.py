"""Which columns and rows of anyone's table can be clustered, and why the others cannot."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from pandas.api import types
from scipy.stats.contingency import association, chi2_contingency

from ml.errors import DataError
from ml.missing import fill_from_neighbours, rows_to_keep

MAX_COLUMNS = 100
# The squares and cubes that the statistics need overflow, or round to zero, not far beyond these.
MAX_MAGNITUDE = 1e100
MIN_RANGE = 1e-100
ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|index|key|row(_?num(ber)?)?|unnamed: \d+|)|.*[a-z](Id|ID)"
    r"|level_\d|__index_level_\d+__"
)
CODE_NAME = re.compile(
    r"(?i:(?!.*of[\W_]code)((.*[\W_])?((post(al)?|zip|sort|area)?code|zip|plz|psc|iban|sku|ean|isbn|mcc|fips|naics)"
    r"|(account|customer|client|card|phone|member)[\W_]?(no|nr|num|number)|region|district|county|branch))|.*[a-z]Code"
)
TEXT, FLAG = "text", "true or false"
MAX_CATEGORIES = 20
# Unless it is asked for, a category takes part only if it agrees this well (Cramér's V) with two others.
MIN_AGREEMENT = 0.3


@dataclass(frozen=True)
class Selection:
    mixed: pd.DataFrame
    """The usable rows, indexed by their position in the table, as numbers and categories. Neither their order nor that
    of the columns depends on the table's, because seeded fits and draws would then depend on it too."""
    columns: list[str]
    """The same columns, in the order in which the table or the user gave them."""
    left_out: dict[str, str]
    rows_left_out: int
    values_filled: int

    @cached_property
    def values(self) -> pd.DataFrame:
        """With an indicator such as `plan=basic` for each value of a category."""
        values = pd.get_dummies(self.mixed, prefix_sep="=", dtype=float)
        _check_names(values, [])
        return values

    @property
    def categories(self) -> dict[str, tuple[str, str]]:
        """The column and the value that each indicator stands for."""
        columns = self.mixed.select_dtypes("category").items()
        return {f"{name}={value}": (name, value) for name, column in columns for value in column.cat.categories}

    @property
    def indicators(self) -> list[str]:
        return list(self.categories)


def select(frame: pd.DataFrame, columns: Sequence[str] | None, id_column: str | None, min_rows: int) -> Selection:
    frame = frame.rename(columns=str)
    _check_names(frame, [*(columns or []), *([id_column] if id_column else [])])
    reasons = {name: _reason(frame[name], columns, id_column) for name in frame}
    categories = _categories(frame[[name for name in frame if reasons[name] in (TEXT, FLAG)]], is_asked=bool(columns))
    left_out = {name: reason for name, reason in reasons.items() if reason and name not in categories}
    used = [name for name in dict.fromkeys(columns or frame.columns) if name not in left_out]
    _check_count(used, left_out)
    values = frame[used]
    for name, column in categories.items():
        values[name] = column.cat.codes.where(column.notna())
    values = values.astype(float)
    check_finite(values)
    values = values.reset_index(drop=True).loc[rows_to_keep]
    if len(values) < min_rows:
        raise DataError(
            f"Only {len(values)} of {len(frame)} rows have a number in enough columns; {min_rows} are needed."
        )
    _check_ranges(values)
    deciles = values.quantile(np.linspace(0, 1, 11), interpolation="nearest")
    values = values[sorted(used, key=lambda name: (deciles[name].tolist(), name))]
    values = values.iloc[np.argsort(pd.util.hash_pandas_object(values, index=False).to_numpy(), kind="stable")]
    mixed = fill_from_neighbours(values).copy()
    for name, column in categories.items():
        mixed[name] = pd.Categorical.from_codes(mixed[name].astype(int), dtype=column.dtype).remove_unused_categories()
    return Selection(mixed, used, left_out, len(frame) - len(values), int(values.isna().sum().sum()))


def _check_count(used: list[str], left_out: dict[str, str]) -> None:
    if not used:
        listed = ", ".join(f"{name} ({reason})" for name, reason in left_out.items())
        raise DataError(f"The table has no column of numbers to cluster. Left out: {listed or 'nothing'}.")
    if len(used) > MAX_COLUMNS:
        raise DataError(f"The table has {len(used)} numeric columns; the limit is {MAX_COLUMNS}. Choose some of them.")


def _categories(texts: pd.DataFrame, is_asked: bool) -> dict[str, pd.Series]:
    """Those that take part. A lone one would only cut the segments along its values."""
    few = {name: c.astype("category") for name, c in texts.astype("str").items() if c.nunique() <= MAX_CATEGORIES}
    if is_asked:
        for name in texts.columns.difference(list(few)):
            raise DataError(f"Column {name!r} does not hold numbers, and has over {MAX_CATEGORIES} different values.")
        return few
    few = {name: column for name, column in few.items() if column.nunique() > 1 and column.isna().mean() <= 0.5}
    partners = Counter(name for pair in combinations(few, 2) if _agree(*map(few.get, pair)) for name in pair)
    return {name: column for name, column in few.items() if partners[name] >= 2}


def _agree(first: pd.Series, second: pd.Series) -> bool:
    table = pd.crosstab(first.to_numpy(), second.to_numpy()).to_numpy()
    # In a small table, chance alone gives a large V.
    return min(table.shape) > 1 and association(table) >= MIN_AGREEMENT and chi2_contingency(table).pvalue < 1e-3


def check_finite(values: pd.DataFrame) -> None:
    """A missing value passes. An infinite one is not missing: it is the trace of a division by zero."""
    rows, columns = np.nonzero(np.abs(values.to_numpy(float, na_value=np.nan)) > MAX_MAGNITUDE)
    if len(rows):
        value = values.iat[rows[0], columns[0]]
        fault = "is not a finite number" if np.isinf(value) else f"is beyond the limit of ±{MAX_MAGNITUDE:g}"
        raise DataError(
            f"In row {values.index[rows[0]]}, column {values.columns[columns[0]]}: {value:g} {fault} "
            f"({len(rows):,} such values). Correct them, or empty those that stand for a missing value."
        )


def _check_ranges(values: pd.DataFrame) -> None:
    for name, width in (values.max() - values.min()).items():
        if 0 < width < MIN_RANGE:
            raise DataError(
                f"The values of column {name} span only {width:.1g}, below the limit of {MIN_RANGE:g}. "
                "Give them in a smaller unit."
            )


def _check_names(frame: pd.DataFrame, wanted: list[str]) -> None:
    if frame.columns.has_duplicates:
        raise DataError(f"Two columns are named {frame.columns[frame.columns.duplicated()][0]!r}. Rename one.")
    for name in wanted:
        if name not in frame:
            raise DataError(f"The table has no column {name!r}. It has: {', '.join(frame.columns)}.")


def _reason(column: pd.Series, chosen: Sequence[str] | None, id_column: str | None) -> str | None:
    name = str(column.name)
    if name == id_column:
        return "an id"
    if chosen and name not in chosen:
        return "not chosen"
    if column.isna().all():
        return "empty"
    if not chosen and ID_NAME.fullmatch(name):
        return "an id"
    if not chosen and CODE_NAME.fullmatch(name) and _is_whole_numbers(column):
        return "a code"
    if not types.is_numeric_dtype(column := column.infer_objects()):
        return "a date" if types.is_datetime64_any_dtype(column) and not chosen else TEXT
    if column.min() == column.max():
        return "constant"
    return None if chosen else _doubt(column)


def _doubt(column: pd.Series) -> str | None:
    """Why a numeric column is better left out, unless the user asks for it."""
    if types.is_bool_dtype(column):
        return FLAG
    if _counts_rows(column):
        return "an id"
    if _is_dates(column):
        return "a date"
    return "mostly missing" if column.isna().mean() > 0.5 else None


def _is_whole_numbers(column: pd.Series) -> bool:
    return bool(column.dropna().astype("str").str.fullmatch(r"[\d -]+(\.0)?").all())


def _counts_rows(column: pd.Series) -> bool:
    values = column.dropna().astype(float).clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)
    return bool(values.max() - values.min() + 1 == len(values) and (values % 1 == 0).all() and values.is_unique)


def _is_dates(column: pd.Series) -> bool:
    """As numbers, YYYYMMDD and YYMMDD jump at every new year, which would look like one group per year."""
    values = column.dropna().astype(float).clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)
    in_range = values.between(19_000_101, 21_001_231).all() or (
        values.between(101, 991_231).all() and values.max() > 1e5
    )
    return bool(
        in_range and ((values % 1 == 0) & (values % 100).between(1, 31) & (values // 100 % 100).between(1, 12)).all()
    )
