"""Plants changes of several kinds and sizes in the real sample, and counts how many are found.

BERKA_REFERENCE=... python -m tests.benchmarks.changes
"""

import sys
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from tests import planting as p
from tests.support import read_extract, reference_folder

ACCOUNTS = 100
ANY = "an adverse one"
# What is planted, the signal that it should give, and the feature that an account needs for it.
KINDS = {
    **{f"Income stopped {n} months ago": (p.stop_income(n), "income_stopped", None) for n in (2, 3, 5, 12)},
    **{
        f"Income down {1 - factor:.0%} for {n} months": (p.scale_income(factor, n), "income_fell", None)
        for factor, n in ((0.8, 6), (0.6, 6), (0.4, 3), (0.4, 6), (0.4, 12))
    },
    "Income doubled for 6 months": (p.scale_income(2, 6), "income_rose", None),
    "Salary ended 4 months ago": (
        p.in_cash(p.is_salary, lambda ago: ago < 4),
        "salary_ended",
        "receives_salary_like_deposit",
    ),
    "Salary began 4 months ago": (
        p.in_cash(p.is_salary, lambda ago: ago >= 4),
        "salary_began",
        "receives_salary_like_deposit",
    ),
    "Pension ended 4 months ago": (p.in_cash(p.is_pension, lambda ago: ago < 4), "pension_ended", "receives_pension"),
    "Pension began 4 months ago": (p.in_cash(p.is_pension, lambda ago: ago >= 4), "pension_began", "receives_pension"),
    "Balance at 500 for 3 months": (p.leave_balance(500, 3), "balance_drained", None),
    "Balance at -2,000 for 2 months": (p.leave_balance(-2000, 2), "newly_overdrawn", None),
    **{f"Silent for {n} months": (p.silence(n), "went_quiet", None) for n in (3, 12)},
    "Back for 2 months after 8": (p.silence(8, until=2), "came_back", None),
    "No change: earns from April to September": (p.only_in(range(4, 10)), ANY, None),
    "No change: earns in half the months, at random": (p.only_at_random(0.5), ANY, None),
}


def main(home):
    tables, rng, rates = read_extract(reference_folder() / "berka/sample"), np.random.default_rng(0), {}
    found, everyone = p.signals_of(home, tables), len(tables["account"])
    features = pd.read_csv(reference_folder() / "berka/sample_features.csv")
    rates["untouched"] = found.account_id[found.is_adverse].nunique() / everyone
    print(f"Untouched: {rates['untouched']:.1%} of {everyone:,} accounts have an adverse row")
    print(found.signal.value_counts().to_string(), flush=True)
    for start in range(0, len(KINDS), 7):
        free, chosen = list(rng.permutation(p.old_accounts(tables))), {}
        for name, (_, _, needs) in sorted(islice(KINDS.items(), start, start + 7), key=lambda kind: not kind[1][2]):
            having = set(features.account_id[features[needs]].astype(str) if needs else free)
            chosen[name] = [account for account in free if account in having][: ACCOUNTS // 2 if needs else ACCOUNTS]
            free = [account for account in free if account not in chosen[name]]
        found = p.signals_of(home, p.plant(tables, {a: KINDS[name][0] for name in chosen for a in chosen[name]}))
        for name, accounts in chosen.items():
            rows = found[found.account_id.isin(accounts)]
            hits = rows[rows.is_adverse if KINDS[name][1] == ANY else rows.signal == KINDS[name][1]]
            rates[name] = hits.account_id.nunique() / len(accounts)
            print(f"| {name} | {KINDS[name][1]} | {rates[name]:.0%} of {len(accounts)} |", flush=True)
    return rates["untouched"] <= 0.05 and rates["Income stopped 5 months ago"] >= 0.9


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(
            0 if main(Path(scratch, "home")) else "A bar was missed: 90% of stopped incomes, 5% of untouched accounts."
        )
