data_tests:
  - {name: accounts_have_one_owner, description: Each account has exactly one owner.}
  - {name: accounts_have_transactions, description: Few accounts have been open for months without any transaction.}
  - {name: features_hold_all_money, description: "The features count every transaction, inflow and outflow once."}
  - {name: no_file_was_cut_by_a_spreadsheet, description: No file has exactly as many rows as a sheet holds.}
  - {name: transactions_cover_as_of_date, description: The date to cut at lies within the transactions.}
  - {name: transactions_skip_no_month, description: No calendar month between two busy ones is empty.}
  - {name: transactions_follow_opening, description: No transaction is from before its account was opened.}
  - {name: transactions_have_no_stray_dates, description: No few dates lie far beyond all the others.}
  - {name: accounts_close_after_opening, description: No account is closed before it was opened.}
  - {name: transactions_precede_closing, description: No account has transactions after the month of its closing.}
  - name: transactions_continue_the_history
    description: The extract is whole, begins where the home's history ends or within it, or is a stated start.
  - {name: corrections_keep_later_balances, description: A corrected past month leaves the later balances right.}
  - {name: transactions_have_new_ids, description: No id is that of a transaction on another day of the history.}
  - {name: transactions_have_clear_signs, description: "Types and signs agree, except in reversals."}
  - {name: transactions_have_balances, description: There are balances to check the amounts against.}
  - {name: reversals_cancel_an_entry, description: Each reversal has an earlier entry to cancel.}
