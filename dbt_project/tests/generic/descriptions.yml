# Dagster shows these on each check that uses the test.
macros:
  - {name: test_has_every_row_of_file, description: Bronze has as many rows as the reader counted in the file.}
  - {name: test_has_every_row_of, description: Silver has as many rows as bronze.}
  - {name: test_is_readable, description: "Every value is of its column's kind, and none that is needed is missing."}
  - {name: test_has_unique_key, description: No two rows have the same key.}
  - {name: test_refers_to, description: Every reference leads to a row of the other table.}
  - {name: test_is_not_negative, description: No amount is negative.}
  - {name: test_is_within_transactions, description: "No date is after the last transaction, as when that file is cut off."}
  - name: test_adds_up_to_balances
    description: Each account's transactions add up to a balance of its last day. A few that do not only warn.
  - {name: test_has_every_account, description: The table has exactly the accounts that were opened by the as-of date.}
  - {name: test_has_grain, description: No two rows agree in all the columns that identify a row.}
