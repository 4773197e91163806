"""What the product is timed against. Each prints its seconds, without its imports.

python -m tests.benchmarks.baselines recipe FEATURES.parquet
python -m tests.benchmarks.baselines floor EXTRACT
"""

import sys
import tempfile
import time

import duckdb
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.metrics import davies_bouldin_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import power_transform, scale

from ml.settings import EvidenceSettings, FitSettings, OutlierSettings
from orchestration.config.features import EXTRA_FEATURES, MODEL_FEATURES

FIT, EVIDENCE = FitSettings(), EvidenceSettings()
KS = range(FIT.min_k, FIT.max_k + 1)


def recipe(path):
    """The product's default starts and draws as a notebook would make them: one scikit-learn call after another."""
    table = pd.read_parquet(path)
    inputs, rng = table[list(MODEL_FEATURES)].astype(float), np.random.default_rng(0)
    points = power_transform(inputs)
    k = max(KS, key=lambda k: judged(points, kmeans(points, k, FIT.kmeans_starts)))
    for count in KS:
        judged(points, mixture(points, count))
    for seed in FIT.stability_seeds:
        kmeans(points, k, FIT.stability_starts, seed)
        mixture(points, k, seed)
    wider = power_transform(table[[*MODEL_FEATURES, *EXTRA_FEATURES]].astype(float))
    for view in (scale(inputs), points[:, :-1], wider, PCA(FIT.variance_share).fit_transform(points)):
        judged(view, kmeans(view, k, FIT.kmeans_starts))
    for count in [*KS] * EVIDENCE.null_draws:
        kmeans(rng.permuted(points, axis=0), count, EVIDENCE.starts)
        kmeans(rng.uniform(points.min(axis=0), points.max(axis=0), points.shape), count, EVIDENCE.starts)
    pairs_together(points, k, rng)
    IsolationForest(n_estimators=OutlierSettings().trees, contamination=0.01, random_state=0).fit_predict(points)


def kmeans(points, k, starts, seed=FIT.seed):
    return KMeans(k, n_init=starts, random_state=seed).fit_predict(points)


def mixture(points, k, seed=FIT.seed):
    return GaussianMixture(k, n_init=FIT.gmm_starts, random_state=seed).fit_predict(points)


def judged(points, labels):
    davies_bouldin_score(points, labels)
    return silhouette_score(points, labels)


def pairs_together(points, k, rng):
    together, seen = np.zeros((2, len(points), len(points)))
    for seed in range(EVIDENCE.subsamples):
        rows = rng.choice(len(points), int(EVIDENCE.subsample_share * len(points)), replace=False)
        labels, block = kmeans(points[rows], k, EVIDENCE.starts, seed), np.ix_(rows, rows)
        together[block] += labels[:, None] == labels
        seen[block] += 1
    return together / seen.clip(1)


def floor(extract):
    """Bare DuckDB stores a generated extract's transactions and sums them up, with no check and no memory limit."""
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(f"{folder}/bare.duckdb") as db:
        db.execute("set preserve_insertion_order = false; set enable_progress_bar = false")
        money, texts = dict.fromkeys(["amount", "balance"], "decimal(18, 4)"), ["date", "bank", "account"]
        rows = db.read_csv(f"{extract}/trans.asc", sep=";", dtype=money | dict.fromkeys(texts, "varchar"))
        rows.select("* exclude (date), strptime(date, '%y%m%d')::date as day").create("entries")
        counts = "count(*), count(distinct last_day(day)), count(distinct (operation, k_symbol))"
        flows = "sum(if(type = 'PRIJEM', amount, 0)), sum(if(type = 'PRIJEM', 0, amount))"
        balances = ", ".join(f"{statistic}(balance)" for statistic in ("min", "max", "avg", "stddev"))
        latest, median = "arg_max(balance, (day, trans_id))", "median(balance::double)"
        db.table("entries").aggregate(f"account_id, {counts}, {flows}, {balances}, {latest}, {median}").create("sums")


if __name__ == "__main__":
    start = time.perf_counter()
    {"recipe": recipe, "floor": floor}[sys.argv[1]](sys.argv[2])
    print(time.perf_counter() - start)
