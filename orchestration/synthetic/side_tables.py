"""The seven tables around the transactions."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from orchestration.synthetic.population import BANKS, DAY, DISTRICTS, MONTHS, ORDERS, Calendar, as_money, as_yymmdd


def side_tables(
    people: pd.DataFrame, calendar: Calendar, rng: np.random.Generator, first_month: int
) -> dict[str, pa.Table]:
    """Values are drawn for everyone and then cut, so an earlier snapshot of the same seed agrees with a later one.

    An account that was closed before `first_month` is left out.
    """
    count, ids = len(people), people.account_id.to_numpy()
    opened, granted, issued = (
        calendar.first_day(people[month].to_numpy()) + people.opened_day.to_numpy() * DAY
        for month in ("opened_month", "loan_month", "card_month")
    )
    closed_month = np.asarray(people.get("closed_month", np.full(count, MONTHS)))
    is_open = (opened <= calendar.end) & (closed_month >= first_month)
    has_loan = people.loan.to_numpy() & (granted <= calendar.end)
    running = calendar.first_day((people.loan_month + people.loan_duration).to_numpy()) > calendar.end
    frequencies = ["POPLATEK MESICNE", "POPLATEK TYDNE", "POPLATEK PO OBRATU"]
    account = {
        "account_id": ids,
        "district_id": people.district_id,
        "frequency": rng.choice(frequencies, count, p=[0.93, 0.05, 0.02]),
        "date": as_yymmdd(opened),
    }
    if "closed_month" in people:
        closed = calendar.first_day(closed_month + 1) - DAY
        account["closed_date"] = pc.if_else(closed <= calendar.end, as_yymmdd(closed), None)
    card = {
        "card_id": ids,
        "disp_id": ids,
        "type": rng.choice(["classic", "junior", "gold"], count, p=[0.75, 0.15, 0.1]),
        "issued": [f"{day} 00:00:00" for day in as_yymmdd(issued).to_pylist()],
    }
    loan = {
        "loan_id": ids,
        "account_id": ids,
        "date": as_yymmdd(granted),
        "amount": people.loan_amount * people.loan_duration // 10,
        "duration": people.loan_duration,
        "payments": as_money(people.loan_amount),
        "status": np.array(list("ABCD"))[2 * running + people.overdraws.to_numpy()],
    }
    return {
        "account": pa.table(account).filter(is_open),
        "card": pa.table(card).filter(people.card.to_numpy() & is_open & (issued <= calendar.end)),
        "loan": pa.table(loan).filter(has_loan),
        "order": _orders(people.assign(loan=has_loan)[is_open]),
        "district": _districts(rng),
        **_clients(people, opened, is_open, rng),
    }


def _orders(people: pd.DataFrame) -> pa.Table:
    tables = []
    for number, (habit, (code, _)) in enumerate(ORDERS.items()):
        payers = people[people[habit]]
        columns = {
            "order_id": 10 * payers.account_id + number,
            "account_id": payers.account_id,
            "bank_to": BANKS.take(payers.bank.to_numpy()),
            "account_to": payers.counterparty + number + 1,
            "amount": as_money(payers[f"{habit}_amount"]),
            "k_symbol": pa.repeat(code or " ", len(payers)),
        }
        tables.append(pa.table(columns))
    return pa.concat_tables(tables).sort_by("order_id")


def _clients(
    people: pd.DataFrame, opened: np.ndarray, is_open: np.ndarray, rng: np.random.Generator
) -> dict[str, pa.Table]:
    # Every account has an owner, and a fifth of them a second user.
    account = np.concatenate([np.arange(len(people)), np.flatnonzero(rng.random(len(people)) < 0.2)])
    ids = np.arange(1, len(account) + 1)
    years = np.where(people.pension.to_numpy()[account], rng.uniform(58, 82, len(ids)), rng.uniform(18, 60, len(ids)))
    born = as_yymmdd(opened[account] - (365.25 * years).astype(int) * DAY).cast(pa.int64()).to_numpy()
    client = {
        "client_id": ids,
        "birth_number": [f"{number:06d}" for number in born + 5000 * rng.integers(0, 2, len(ids))],
        "district_id": people.district_id.to_numpy()[account],
    }
    roles = np.where(ids <= len(people), "OWNER", "DISPONENT")
    disp = {"disp_id": ids, "client_id": ids, "account_id": account + 1, "type": roles}
    return {"client": pa.table(client).filter(is_open[account]), "disp": pa.table(disp).filter(is_open[account])}


def _districts(rng: np.random.Generator) -> pa.Table:
    ids = np.arange(1, DISTRICTS + 1)
    ranges = [(40_000, 400_000), (0, 150), (0, 70), (0, 20), (0, 5), (1, 11), (30, 100), (8_000, 13_000)]
    ranges += [(1, 8), (1, 9), (80, 170), (800, 20_000), (800, 20_000)]
    figures = {f"A{number}": rng.integers(*bounds, DISTRICTS) for number, bounds in enumerate(ranges, start=4)}
    return pa.table(
        {"A1": ids, "A2": [f"District {i}" for i in ids], "A3": [f"Region {i % 8 + 1}" for i in ids], **figures}
    )
