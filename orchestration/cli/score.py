"""`berka score`: segments and outlier flags for accounts that are not in an extract."""

from pathlib import Path

import pandas as pd

from ml.columns import check_finite
from orchestration.cli.output import check_target, write_table
from orchestration.cli.terminal import note, progress, say
from orchestration.config.features import catalogue
from orchestration.config.settings import stored_settings
from orchestration.errors import DataError
from orchestration.home import Home
from orchestration.home.releases.ancestry import require_release
from orchestration.home.releases.models import load_model
from orchestration.readers.heads import plain
from orchestration.readers.numbers import read_numbers
from orchestration.segments.accounts import unsegmented_reasons
from orchestration.segments.tables import assignments

# If the file has them, they leave the same accounts unsegmented as a run does.
OPTIONAL = ["observed_months", "transaction_count", "has_closed", "has_gone_dormant"]
# In fewer rows, a median outside the training data may just be a few unusual accounts.
ROWS_TO_JUDGE_A_UNIT = 20


def score(home: Home, path: Path, output: Path, encoding: str, decimal_mark: str | None) -> None:
    check_target(home, output, source=path)
    release = require_release(home)
    settings = stored_settings(release.manifest["settings"])
    with progress("Scoring"):
        named = load_model(release)
        frame = _read(path, named.model.features, encoding, decimal_mark)
        reasons = unsegmented_reasons(frame, settings.model)
        if reasons.notna().all():
            raise DataError(f"No row of {path.name} can be segmented. The first: {reasons.iloc[0]}.")
        _check_units(path.name, frame.loc[reasons.isna(), named.model.features], named.model.training)
        outliers = named.model.score_outliers(frame[reasons.isna()], settings.outliers.min_signals)
        # Types that can be missing, for the rows that have no segment.
        nullable = dict.fromkeys(outliers.select_dtypes(bool), "boolean") | {"outlier_signal_count": "Int64"}
        table = assignments(named, frame, reasons).join(outliers.drop(columns="segment_id").astype(nullable))
        key = frame.account_id if "account_id" in frame else frame.index.rename("source_row")
        table.insert(0, key.name, key)
        write_table(table, output)
    say(
        f"Wrote {len(table):,} accounts to {output}: {len(outliers):,} segmented by model {named.model.model_id}, "
        f"{outliers.is_behavioral_outlier.sum():,} of them behavioural outliers."
    )
    if absent := [name for name in OPTIONAL if name not in frame]:
        note(
            f"{path.name} has no column {', '.join(absent)}, so accounts that are new, closed or dormant may have got "
            "a segment, which a run would not give them."
        )


def _read(path: Path, features: list[str], encoding: str, decimal_mark: str | None) -> pd.DataFrame:
    numeric = {plain(name): name for name in [*features, *OPTIONAL]}
    known = numeric | {plain("account_id"): "account_id"}
    frame = read_numbers(
        path, lambda name, _: plain(name) in numeric, encoding, decimal_mark, 0, lambda name: plain(name) in known
    )
    frame = frame.rename(columns=lambda name: known[plain(name)])
    if missing := [name for name in features if name not in frame]:
        raise DataError(
            f"{path.name} has no column {', '.join(missing)}. `berka features` writes a file with all of them."
        )
    if frame.columns.has_duplicates:
        raise DataError(f"{path.name} has two columns for {frame.columns[frame.columns.duplicated()][0]}. Remove one.")
    check_finite(frame.drop(columns="account_id", errors="ignore"))
    if "account_id" in frame and frame.account_id.str.fullmatch(r"0|[1-9]\d{0,17}").all():
        frame["account_id"] = frame.account_id.astype("int64[pyarrow]")
    return frame


def _check_units(file: str, values: pd.DataFrame, training: pd.DataFrame) -> None:
    """The model would place a percentage, or money in hundredths, in some segment like any other number."""
    for name, column in values.astype(float).items():
        unit = catalogue()[name].unit if name in catalogue() else ""
        if unit in ("share", "flag") and len(wrong := column[~column.between(0, 1)]):
            raise DataError(
                f"{file}, row {wrong.index[0]}, column {name}: {wrong.iloc[0]:g} is not between 0 and 1 "
                f"({len(wrong):,} such values). Write 45% as 0.45, or with its percent sign."
            )
        low, high = float(training[name].min()), float(training[name].max())
        if len(column) >= ROWS_TO_JUDGE_A_UNIT and low < high and not low <= column.median() <= high:
            raise DataError(
                f"{file}, column {name}: the median is {column.median():,.6g}, but the model knows only values from "
                f"{low:,.6g} to {high:,.6g}. Check the column's unit."
            )
