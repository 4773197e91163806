sources:
  - name: extract
    schema: raw
    tables:
      - {name: account, description: One row per account.}
      - {name: trans, description: One row per transaction.}
      - {name: client, description: One row per client.}
      - {name: disp, description: One row per right of a client to use an account.}
      - {name: card, description: One row per payment card.}
      - {name: loan, description: One row per loan.}
      - {name: order, description: One row per standing order.}
      - {name: district, description: One row per district.}

  # What the loader found and what the user set. They arrive as tables, so users' text never passes through Jinja.
  - name: run
    schema: raw
    tables:
      - name: files
        description: One row per table, with its file's name and the settings for reading it.
      - name: parts
        description: One row per file, with its table, its number among that table's parts, and its row count.
      - name: options
        description: One row, with the date to cut at, the thresholds of the checks and what the build may use.
      - name: own_codes
        description: One row per code that berka.toml adds.

  # What the current release rests on. Only `summary` exists in a home that has no history yet.
  - name: history
    schema: history
    tables:
      - {name: summary, description: "One row, with the days that the history covers and the types of its ids."}
      - {name: ledger, description: One row per entry.}
      - {name: months, description: The `monthly_activity` of the ledger.}
      - {name: reversals, description: One row per reversal.}
      - {name: opening_balances, description: One row per account whose balance before the first entry is known.}
      - {name: accounts, description: One row per account.}
      - {name: clients, description: One row per client.}
      - {name: dispositions, description: One row per right of a client to use an account.}
      - {name: cards, description: One row per payment card.}
      - {name: loans, description: One row per loan.}
      - {name: standing_orders, description: One row per standing order.}
      - {name: districts, description: One row per district.}
