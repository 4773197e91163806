"""A whole extract's tables, cut and rewritten as a bank's core system would export them."""

import pandas as pd

from tests.support import berka, query, write_extract

COMPARED = [
    "customer_behavior_features",
    "customer_segments",
    "behavioral_outliers",
    "account_months",
    "behavior_changes",
]


def period(tables, first="000000", last="999999"):
    """The transactions of these days (YYMMDD), and the other tables as of the last. Orders have no date."""
    account = tables["account"][tables["account"].date <= last]
    disp, order = (tables[name][tables[name].account_id.isin(account.account_id)] for name in ("disp", "order"))
    return tables | {
        "account": account,
        "disp": disp,
        "order": order,
        "card": tables["card"][tables["card"].issued.str[:6] <= last],
        "loan": tables["loan"][tables["loan"].date <= last],
        "trans": tables["trans"][tables["trans"].date.between(first, last)].copy(),
    }


def signed(trans):
    return trans.amount.astype(float).where(trans.type == "PRIJEM", -trans.amount.astype(float))


def money(values):
    return values.map("{:.2f}".format)


def with_opening_rows(tables, first, last="999999", day=None, operation="Opening balance"):
    earlier = tables["trans"][tables["trans"].date < first]
    balances = signed(earlier).groupby(earlier.account_id).sum().round(2)
    rows = pd.DataFrame(
        {
            "trans_id": [str(10**8 + number) for number in range(len(balances))],
            "account_id": balances.index,
            "date": day or first,
            "type": ["PRIJEM" if balance >= 0 else "VYDAJ" for balance in balances],
            "operation": operation,
            "amount": money(balances.abs()).to_numpy(),
            "balance": money(balances).to_numpy(),
        }
    )
    cut = period(tables, first, last)
    return cut | {"trans": pd.concat([rows, cut["trans"]], ignore_index=True).fillna("")}


def with_reversed_credit(trans, account, after, until, **reversal):
    """A wrong credit booked after the account's `after`-th entry, and its reversal after the `until`-th.

    Their ids are the highest, so only the balances tell their places within the day.
    """
    own, amount = trans.index[trans.account_id == account], 500_000
    first, last, next_id = trans.loc[own[after]], trans.loc[own[until]], trans.trans_id.astype(int).max() + 1
    new = {"account_id": account, "operation": "VKLAD", "amount": f"{amount:.2f}"}
    credit = {
        "trans_id": str(next_id),
        "date": first.date,
        "type": "PRIJEM",
        "balance": f"{float(first.balance) + amount:.2f}",
    }
    undone = {"trans_id": str(next_id + 1), "date": last.date, "type": "VYDAJ", "balance": last.balance}
    trans, between = trans.copy(), own[after + 1 : until + 1]
    trans.loc[between, "balance"] = money(trans.balance[between].astype(float) + amount)
    return pd.concat([trans, pd.DataFrame([new | credit, new | undone | reversal])], ignore_index=True).fillna("")


def land(home, name, tables, **options):
    return write_extract(tables, home / "extracts" / name, **options)


def build(home, tables, *options):
    """As far as the features."""
    return berka(
        "features", write_extract(tables, home.parent / "sent"), "-o", home.parent / "f.parquet", *options, home=home
    )


def features_of(home, tables, *options):
    build(home, tables, *options).ok()
    return pd.read_parquet(home.parent / "f.parquet")


def assert_same_results(home, other):
    for table in COMPARED:
        frames = [query(each, f"from {table}") for each in (home, other)]
        if table == "customer_segments":  # The groups must be the same. Their ids depend on the releases in between.
            frames = [frame.assign(natural_group_id=pd.factorize(frame.natural_group_id)[0]) for frame in frames]
        pd.testing.assert_frame_equal(*frames, check_exact=True)
