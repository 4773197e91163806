"""`berka score`: segments and outlier flags for accounts that are not in an extract."""

from pathlib import Path

import numpy as np
import pandas as pd

from orchestration.cli.output import check_target, write_table
from orchestration.cli.terminal import progress
from orchestration.errors import DataError
from orchestration.extracts.headers import plain
from orchestration.home import Home
from orchestration.home.releases.models import load_model
from orchestration.home.releases.release import require_release
from orchestration.readers.numbers import LOOKS_NUMERIC, read_numbers
from orchestration.segments.accounts import unsegmented_reasons
from orchestration.segments.tables import assignments

# If the file has them, they leave the same accounts unsegmented as a run does.
OPTIONAL = ["observed_months", "transaction_count"]


def score(home: Home, path: Path, output: Path, encoding: str, decimal_mark: str | None) -> None:
    check_target(output, source=path)
    release = require_release(home)
    settings = release.manifest["settings"]
    with progress("Scoring"):
        named = load_model(release)
        frame = _read(path, named.model.features, encoding, decimal_mark)
        reasons = unsegmented_reasons(frame, named.model.features, settings["model"]["min_observed_months"])
        if reasons.notna().all():
            raise DataError(f"No row of {path.name} can be segmented. The first: {reasons.iloc[0]}.")
        outliers = named.model.score_outliers(frame[reasons.isna()], settings["outliers"]["min_signals"])
        # Types that can be missing, for the rows that have no segment.
        nullable = dict.fromkeys(outliers.select_dtypes(bool), "boolean") | {"outlier_signal_count": "Int64"}
        table = assignments(named, frame, reasons).join(outliers.drop(columns="segment_id").astype(nullable))
        key = frame.account_id if "account_id" in frame else frame.index.rename("source_row")
        table.insert(0, key.name, key)
        write_table(table, output)
    print(
        f"Wrote {len(table):,} accounts to {output}: {len(outliers):,} segmented by model {named.model.model_id}, "
        f"{outliers.is_behavioral_outlier.sum():,} of them behavioural outliers."
    )


def _read(path: Path, features: list[str], encoding: str, decimal_mark: str | None) -> pd.DataFrame:
    numeric = {plain(name): name for name in [*features, *OPTIONAL]}
    known = numeric | {plain("account_id"): "account_id"}
    frame = read_numbers(path, lambda name: plain(name) in numeric, encoding, decimal_mark)
    frame = frame.loc[:, [plain(name) in known for name in frame.columns]].rename(
        columns=lambda name: known[plain(name)]
    )
    if missing := [name for name in features if name not in frame]:
        raise DataError(
            f"{path.name} has no column {', '.join(missing)}. `berka features` writes a file with all of them."
        )
    if frame.columns.has_duplicates:
        raise DataError(f"{path.name} has two columns for {frame.columns[frame.columns.duplicated()][0]}. Remove one.")
    for name in frame.columns.difference(["account_id"]):
        column = frame[name].dropna()
        if pd.api.types.is_numeric_dtype(column):
            wrong = column[np.isinf(column.astype(float))]
        else:  # Words first, because most of the column may be fine.
            wrong = column.sort_values(key=lambda texts: texts.str.fullmatch(LOOKS_NUMERIC.pattern), kind="stable")
        if len(wrong):
            raise DataError(
                f"{path.name}, row {wrong.index[0]}, column {name}: '{wrong.iloc[0]}' is not a finite number."
            )
    if "account_id" in frame and frame.account_id.str.fullmatch(r"0|[1-9]\d{0,17}").all():
        frame["account_id"] = frame.account_id.astype("int64[pyarrow]")
    return frame
