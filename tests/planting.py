"""Changes of behaviour, planted into the transactions of an extract that ends with 1998.

Each takes one account's transactions, with `ago` (0 for December 1998) and a signed `change`, and returns them changed.
"""

import duckdb
import numpy as np
import pandas as pd

from tests.feeds import build, money, signed

BY_BANK = ["UROK", "SANKC. UROK", "SLUZBY"]


def by_customer(rows):
    return ~rows.k_symbol.isin(BY_BANK)


def is_income(rows):
    return by_customer(rows) & (rows.change > 0)


def stop_income(months):
    return lambda rows: rows[~(is_income(rows) & (rows.ago < months))]


def scale_income(factor, months):
    """Spending follows, so that the balance gives nothing away."""
    return lambda rows: rows.assign(
        change=rows.change.mask(by_customer(rows) & (rows.ago < months), rows.change * factor)
    )


def silence(months, until=0):
    return lambda rows: rows[~(by_customer(rows) & rows.ago.between(until, until + months - 1))]


def leave_balance(balance, months):
    """One withdrawal, after which the customer spends all that comes in."""

    def plant(rows):
        for ago in range(months - 1, -1, -1):
            day = f"{pd.Period('1998-12') - ago}"[2:].replace("-", "") + f"{(pd.Period('1998-12') - ago).days_in_month}"
            rest = rows.change[rows.ago >= ago].sum() - balance
            extra = {
                "account_id": rows.account_id.iloc[0],
                "date": day,
                "operation": "VYBER",
                "change": -rest,
                "ago": ago,
            }
            rows = pd.concat([rows, pd.DataFrame([extra])]) if rest > 0 else rows
        return rows

    return plant


def in_cash(which, ago):
    """The same money comes as a deposit, so that only its source changes."""

    def plant(rows):
        chosen = which(rows) & ago(rows.ago)
        return rows.assign(operation=rows.operation.mask(chosen, "VKLAD"), k_symbol=rows.k_symbol.mask(chosen, ""))

    return plant


def is_pension(rows):
    return rows.k_symbol == "DUCHOD"


def is_salary(rows):
    return (rows.operation == "PREVOD Z UCTU") & (rows.k_symbol.str.strip() == "")


def only_in(months_of_year):
    return lambda rows: rows[~by_customer(rows) | (12 - rows.ago % 12).isin(months_of_year)]


def only_at_random(share):
    def plant(rows):
        is_active = np.random.default_rng(int(rows.account_id.iloc[0])).random(72) < share
        return rows[~by_customer(rows) | is_active[rows.ago]]

    return plant


def plant(tables, changes):
    """`changes` has a function for some account ids. Their balances are added up anew, with a day's credits first."""
    trans = tables["trans"]
    is_planted = trans.account_id.isin(changes.keys())
    rows = trans[is_planted].assign(
        change=signed, ago=lambda t: 12 * (98 - t.date.str[:2].astype(int)) + 12 - t.date.str[2:4].astype(int)
    )
    rows = pd.concat([changes[account](own) for account, own in rows.groupby("account_id")]).fillna("")
    rows = rows.assign(change=rows.change.round(2), is_debit=rows.change < 0).sort_values(
        ["date", "is_debit"], kind="stable"
    )
    rows = rows.assign(
        trans_id=[str(10**8 + number) for number in range(len(rows))],
        type=np.where(rows.is_debit, "VYDAJ", "PRIJEM"),
        amount=money(rows.change.abs()).to_numpy(),
        balance=money(rows.groupby("account_id").change.cumsum()).to_numpy(),
    )
    return tables | {"trans": pd.concat([trans[~is_planted], rows[trans.columns]], ignore_index=True)}


def old_accounts(tables):
    """Those with two years to be compared with."""
    return tables["account"].account_id[tables["account"].date < "970101"].tolist()


def signals_of(home, tables, *options):
    build(home, tables, *options).ok()
    with duckdb.connect(
        max(home.glob("work/*/work.duckdb"), key=lambda path: path.stat().st_mtime), read_only=True
    ) as db:
        return db.sql("select * replace (account_id::varchar as account_id) from gold.behavior_changes").df()
