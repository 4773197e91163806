"""Books one month at a time for all accounts at once, and carries the balances forward."""

import numpy as np
import pandas as pd
import pyarrow as pa

from orchestration.synthetic.population import BANKS, DAY, ORDERS, Calendar, as_money, as_yymmdd

# Type, operation and purpose; and for a transfer, what to add to the account's counterparty number.
BOOKINGS: dict[str, tuple[str, str, str, int | None]] = {
    "deposit": ("PRIJEM", "VKLAD", "", None),
    "salary": ("PRIJEM", "PREVOD Z UCTU", "", 0),
    "pension": ("PRIJEM", "PREVOD Z UCTU", "DUCHOD", 0),
    "interest": ("PRIJEM", "", "UROK", None),
    "cash": ("VYDAJ", "VYBER", "", None),
    "counter": ("VYBER", "VYBER", "", None),
    "card": ("VYDAJ", "VYBER KARTOU", "", None),
    "fee": ("VYDAJ", "VYBER", "SLUZBY", None),
    "penalty": ("VYDAJ", "VYBER", "SANKC. UROK", None),
    # Transactions do not have the orders' code for leasing.
    **{
        habit: ("VYDAJ", "PREVOD NA UCET", code.replace("LEASING", ""), number + 1)
        for number, (habit, (code, _)) in enumerate(ORDERS.items())
    },
}
TYPES, OPERATIONS, PURPOSES, OFFSETS = (pa.array(values) for values in zip(*BOOKINGS.values(), strict=True))
SIGNS = np.where(TYPES.to_numpy(zero_copy_only=False) == "PRIJEM", 1, -1)
FEE = 146
MOST_WITHDRAWALS = 6


class Ledger:
    def __init__(self, people: pd.DataFrame, calendar: Calendar, rng: np.random.Generator) -> None:
        self.people, self.calendar, self.rng = {name: people[name].to_numpy() for name in people}, calendar, rng
        self.balance = np.zeros(len(people), dtype=np.int64)
        self.count = 0
        self._booked: list[tuple[np.ndarray, ...]] = []

    def month(self, month: int) -> pa.Table:
        """Income comes first, then orders, then cash: so each booking knows the balance before it."""
        p, self._booked = self.people, []
        age = month - p["opened_month"]
        active = (age > 0) & (month <= p["last_month"])
        self._book("deposit", age == 0, p["opened_day"], 1000 * self.rng.integers(2, 12, len(age)))
        self._receive(active)
        for number, habit in enumerate(ORDERS):
            running = (month - p["loan_month"] - 1) // p["loan_duration"] == 0 if habit == "loan" else age > 3
            amount = p[f"{habit}_amount"]
            self._book(
                habit,
                active & p[habit] & running & ((self.balance > amount + 2000) | p["overdraws"]),
                10 + number,
                amount,
            )
        self._withdraw(active, p["card"] & (month > p["card_month"]))
        last_day = (self.calendar.first_day(month + 1) - self.calendar.first_day(month)).astype(int) - 1
        self._book("penalty", active & (self.balance < 0), last_day, -self.balance // 100)
        self._book("interest", active & (self.balance > 0), last_day, self.balance // 280)
        self._book("fee", active & (age > 3), last_day, FEE)
        closes = p.get("closed_month") == np.full(len(age), month)
        self._book("cash", closes & (self.balance > 0), last_day, self.balance)
        self._book("deposit", closes & (self.balance < 0), last_day, -self.balance)
        return self._table(month)

    def _receive(self, active: np.ndarray) -> None:
        p, count = self.people, len(active)
        payday, by_transfer = p["account_id"] % 6, p["pension"] | p["salary"]
        varied = (p["income"] * self.rng.lognormal(0, p["swing"])).astype(int) // 10 * 10
        self._book("pension", active & p["pension"], payday, p["income"])
        self._book("salary", active & p["salary"] & ~p["pension"], payday, varied)
        self._book("deposit", active & ~by_transfer, payday, varied)
        extra = self.rng.random(count) < 0.6 * p["swing"] - 0.03
        self._book(
            "deposit",
            active & extra,
            6 + payday % 4,
            (varied * self.rng.random(count)).astype(int) // 1000 * 1000 + 1000,
        )

    def _withdraw(self, active: np.ndarray, has_card: np.ndarray) -> None:
        p, count = self.people, len(active)
        visits = np.minimum(self.rng.poisson(p["withdrawals"]), MOST_WITHDRAWALS)
        target = p["income"] * p["reserve"] * self.rng.lognormal(0, p["swing"] + 0.1)
        target = np.where(p["overdraws"] & (self.rng.random(count) < 0.15), -0.25 * target, target + 3000)
        for visit in range(MOST_WITHDRAWALS):
            share = self.rng.uniform(0.5, 1, count) / np.maximum(visits - visit, 1)
            amount = ((self.balance - target) * share).astype(int) // 1000 * 1000
            goes, way, day = (
                active & (visit < visits) & (amount > 0),
                self.rng.random(count),
                15 + 2 * visit + p["account_id"] % 2,
            )
            by_card = has_card & (way < 0.2)
            self._book("card", goes & by_card, day, amount)
            self._book("counter", goes & (way > 0.94), day, amount)
            self._book("cash", goes & ~by_card & (way <= 0.94), day, amount)

    def _book(self, kind: str, who: np.ndarray, day: np.ndarray | int, amount: np.ndarray | int) -> None:
        rows, code = np.flatnonzero(who), list(BOOKINGS).index(kind)
        days, amounts = (np.broadcast_to(values, len(who))[rows] for values in (day, amount))
        self.balance[rows] += SIGNS[code] * amounts
        self._booked.append(
            (rows, days.astype(np.int8), np.full(len(rows), code, np.int8), amounts, self.balance[rows])
        )

    def _table(self, month: int) -> pa.Table:
        columns = [np.concatenate(parts) for parts in zip(*self._booked, strict=True)]
        order = np.argsort(columns[1], kind="stable")
        order = order[self.calendar.first_day(month) + columns[1][order] * DAY <= self.calendar.end]
        rows, day, code, amount, balance = (column[order] for column in columns)
        offset = OFFSETS.take(code)
        no_transfer = offset.is_null().to_numpy(zero_copy_only=False)
        first, self.count = self.count + 1, self.count + len(rows)
        return pa.table(
            {
                "trans_id": np.arange(first, self.count + 1),
                "account_id": self.people["account_id"][rows],
                "date": as_yymmdd(self.calendar.first_day(month) + day * DAY),
                "type": TYPES.take(code),
                "operation": OPERATIONS.take(code),
                "amount": as_money(amount),
                "balance": as_money(balance),
                "k_symbol": PURPOSES.take(code),
                "bank": BANKS.take(pa.array(self.people["bank"][rows], mask=no_transfer)),
                "account": pa.array(
                    self.people["counterparty"][rows] + offset.fill_null(0).to_numpy(), mask=no_transfer
                ),
            }
        )
