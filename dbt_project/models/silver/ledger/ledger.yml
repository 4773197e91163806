# From the rows of the extract's trans file to the transactions of the whole history. The tests of these models are
# declared on `transactions`: one declared here would keep dbt from building, and so checking, the other tables.
models:
  - name: entries
    description: >-
      One row per row of the trans file, typed. Opening rows and reversals are still here, and are marked. The amount
      has no sign.
  - name: account_roll
    description: One row per account that the extract lists or the home knows, and which of the two holds.
  - name: entry_totals
    description: One row per account that has entries, with their sum and the balances on its first and last day.
  - name: coverage
    description: >-
      One row, with the days that the extract covers. It is partial if it lacks the accounts' beginnings, a period if
      the home's history has those, and a correction if that history also goes on after it.
  - name: reconciliation
    description: >-
      One row per account, with its balance before the extract and how far its entries are from adding up to its last.
  - name: continuity
    description: One row, with the cause, if any, for which the extract does not begin where it has to.
  - name: running_balances
    description: One row per entry of a file that has no balance column, with the sum of the entries up to it.
  - name: ledger
    description: One row per entry of the history and the extract together. A release stores this as its history.
  - name: reversing_entries
    description: The ledger's reversals. One that is booked after the as-of date is not known yet.
  - name: reversals
    description: One row per reversal, with the entry that it cancels; NULL if there is none.
  - name: reversal_effects
    description: >-
      One row per entry from the day of a cancelled one to the day of its reversal, with the part of its balance that
      is due to cancelled entries.
