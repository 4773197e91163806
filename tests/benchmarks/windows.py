"""How well the model's features of 1997 foretell 1998 in the real sample, over the lifetime and over 12 months.

BERKA_REFERENCE=... python -m tests.benchmarks.windows
"""

import tempfile
from pathlib import Path

from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer

from orchestration.config.features import MODEL_FEATURES
from tests.feeds import features_of
from tests.support import new_home, read_extract, reference_folder


def main(home):
    tables = read_extract(reference_folder() / "berka/sample")

    def features(settings, year):
        return features_of(new_home(home, settings), tables, "--as-of", f"{year}-12-31").set_index("account_id")

    known = {"lifetime": features("", 1997), "12 months": features("model.window_months = 12", 1997)}
    later = features("model.window_months = 12", 1998)[["negative_balance_share", "average_balance", "total_inflow"]]
    usable = (
        known["12 months"].query("observed_months == 12")[list(MODEL_FEATURES)].join(later, rsuffix="_").dropna().index
    )
    model, folds = make_pipeline(PowerTransformer(), LinearRegression()), KFold(5, shuffle=True, random_state=0)
    for name, rows in known.items():
        inputs = rows.loc[usable, list(MODEL_FEATURES)]
        scores = {c: cross_val_score(model, inputs, later.loc[usable, c], cv=folds).mean() for c in later}
        print(f"{name}, {len(usable)} accounts, R²:", ", ".join(f"{c} {score:.2f}" for c, score in scores.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "home"))
