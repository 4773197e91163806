"""Finds the groups of public tables: how well they match the labels, and whether the count holds over seeds.

BERKA_REFERENCE=... python -m tests.benchmarks.tables [--seeds 10]
"""

import argparse
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from ml.evidence.groups import find_groups
from orchestration.config.features import MODEL_FEATURES
from tests.support import reference_folder

REAL = ("r_", "uci_")


def read(path):
    table = pd.read_csv(path).dropna()
    labels = table.filter(like="label")
    return table.drop(columns=labels.columns).select_dtypes("number"), [labels[name].to_numpy() for name in labels]


def agreement(found, labellings):
    """With the closest labelling. The label 0 marks noise."""
    return max((adjusted_rand_score(each[each != 0], found[each != 0]) for each in labellings), default=np.nan)


def public_tables(seeds):
    scores = []
    for path in sorted((reference_folder() / "tables").glob("*.csv.gz")):
        values, labellings = read(path)
        found = [find_groups(values, seed=seed) for seed in range(seeds if path.name.startswith(REAL) else 1)]
        score, most = (
            agreement(found[0].labels, labellings),
            max((len(set(each) - {0}) for each in labellings), default="-"),
        )
        scores += [] if path.name.startswith("r_") else [score]
        print(
            f"{path.name[:-7]:24} labels {most:>2}  index {score:5.2f}  counts {[g.count for g in found]}", flush=True
        )
    print(f"Mean adjusted Rand index of {len(scores)} tables: {np.mean(scores):.3f}")


def berka_sample(seeds):
    values = pd.read_csv(reference_folder() / "berka/sample_features.csv")[list(MODEL_FEATURES)].dropna()
    for name, share in (("seeds", 1), ("90% subsamples", 0.9)):
        parts = [values.sample(frac=share, random_state=seed) for seed in range(seeds)]
        found = [pd.Series(find_groups(part, seed=seed).labels, part.index) for seed, part in enumerate(parts)]
        scores = [adjusted_rand_score(*a.align(b, join="inner")) for a, b in combinations(found, 2)]
        counts = [labels.nunique() for labels in found]
        print(f"Berka sample over {name}: counts {counts}, mean index {np.mean(scores):.2f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = parser.parse_args().seeds
    berka_sample(seeds)
    public_tables(seeds)
