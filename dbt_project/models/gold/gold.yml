# A feature's `label` and `unit` word the report and the profiles, and its `note` says why it is or is not a good model
# input. Features whose unit is `flag` get a `rate_*` column in the profiles.
models:
  - name: customer_behavior_features
    description: >-
      One row per account opened by the as-of date, with its behaviour until then: over its whole history, or over the
      last `window_months` calendar months if that is set.
    data_tests: [{has_every_account: {name: customer_behavior_features_has_every_account}}]
    columns:
      - name: account_id
        description: The account.
        data_tests: [unique, not_null]
      - name: observed_months
        description: >-
          Calendar months from the opening, or the start of the history or the window if that is later, to the as-of
          date or the closing, counting both ends.
        config:
          meta:
            label: months observed
            unit: months
            note: &tenure "Says how old the account is, not how it is used."
      - name: account_tenure_months
        description: Days from the opening to the as-of date or the closing, divided by 30.4375.
        config: {meta: {label: tenure, unit: months, note: *tenure}}
      - name: transaction_count
        description: Number of transactions.
        config:
          meta:
            label: transaction count
            unit: transactions
            note: &total "A lifetime total mostly measures tenure."
      - name: active_months
        description: Calendar months with at least one transaction.
        config: {meta: {label: active months, unit: months, note: *total}}
      - name: active_month_ratio
        description: Active months over observed months.
        config:
          meta:
            label: share of months active
            unit: share
            note: "Monthly interest makes it 1 for nearly every account."
      - name: transactions_per_observed_month
        description: Transactions over observed months.
        config:
          meta:
            label: activity
            unit: transactions a month
            note: "How much the account is used, whatever its age."
      - name: transactions_per_active_month
        description: Transactions over active months.
        config:
          meta:
            label: activity in active months
            unit: transactions a month
            note: "Nearly the same as activity over all months."
      - name: total_inflow
        description: Sum of incoming amounts.
        config: {meta: {label: total inflow, unit: currency, note: *total}}
      - name: average_inflow
        description: Mean incoming amount; NULL without inflow.
        config: {meta: {label: average inflow, unit: currency, note: "The size of a typical credit."}}
      - name: total_outflow
        description: Sum of outgoing amounts.
        config: {meta: {label: total outflow, unit: currency, note: *total}}
      - name: average_outflow
        description: Mean outgoing amount; NULL without outflow.
        config: {meta: {label: average outflow, unit: currency, note: "Tends to repeat the average inflow."}}
      - name: inflow_to_outflow_ratio
        description: Total inflow over total outflow; NULL without outflow.
        config:
          meta:
            label: inflow-to-outflow ratio
            unit: ratio
            note: "Whether money builds up or passes through."
      - name: average_balance
        description: Mean balance after a transaction.
        config: {meta: {label: average balance, unit: currency, note: "The level of money that is kept."}}
      - name: median_balance
        description: Median balance after a transaction.
        config: {meta: {label: median balance, unit: currency, note: &level "Repeats the average balance."}}
      - name: balance_std
        description: Sample standard deviation of the balance; NULL with under two transactions.
        config:
          meta:
            label: balance volatility
            unit: currency
            note: "Tends to repeat the size of inflows and balances."
      - name: minimum_balance
        description: Lowest balance.
        config: {meta: {label: lowest balance, unit: currency, note: &point "Rests on a single moment."}}
      - name: maximum_balance
        description: Highest balance.
        config: {meta: {label: highest balance, unit: currency, note: *point}}
      - name: latest_balance
        description: Balance after the transaction with the highest id on the latest date.
        config: {meta: {label: latest balance, unit: currency, note: *point}}
      - name: balance_range
        description: Highest less lowest balance.
        config:
          meta:
            label: balance range
            unit: currency
            note: "Rests on two moments, and grows with the account's age."
      - name: negative_balance_share
        description: Share of transactions that left the balance below zero.
        config: {meta: {label: overdraft share, unit: share, note: "How often the account is overdrawn."}}
      - name: operation_diversity
        description: Number of different operations.
        config: {meta: {label: variety of operations, unit: kinds, note: &variety "Contained in transaction variety."}}
      - name: purpose_diversity
        description: Number of different stated purposes.
        config: {meta: {label: variety of purposes, unit: kinds, note: *variety}}
      - name: transaction_diversity
        description: >-
          Number of different pairs of operation and purpose, in which none and unspecified count as values.
        config:
          meta:
            label: transaction variety
            unit: kinds
            note: "How many different things the account is used for."
      - name: cash_deposit_share
        description: Cash deposits as a share of the transactions that have an operation.
        config: {meta: {label: cash-deposit share, unit: share, note: "Whether money arrives as cash."}}
      - name: cash_withdrawal_share
        description: Cash and card withdrawals as a share of the transactions that have an operation.
        config: {meta: {label: cash-withdrawal share, unit: share, note: "Whether money leaves as cash."}}
      - name: incoming_transfer_share
        description: Incoming transfers as a share of the transactions that have an operation.
        config:
          meta:
            label: incoming-transfer share
            unit: share
            note: "Largely the mirror of the cash-deposit share."
      - name: card_count
        description: Cards issued by the as-of date to any user of the account.
        config:
          meta:
            label: cards
            unit: cards
            note: &service "Counted in service variety; alone, a rare service would dominate distances."
      - name: loan_count
        description: Loans granted by the as-of date.
        config: {meta: {label: loans, unit: loans, note: *service}}
      - name: standing_order_count
        description: Standing orders on the day of the extract; they carry no date.
        config: {meta: {label: standing orders, unit: orders, note: *service}}
      - name: has_card
        description: Has at least one card.
        config: {meta: {label: card, unit: flag, note: *service}}
      - name: has_loan
        description: Has or had at least one loan.
        config: {meta: {label: loan, unit: flag, note: *service}}
      - name: has_standing_order
        description: Has at least one standing order.
        config: {meta: {label: standing order, unit: flag, note: *service}}
      - name: receives_salary_like_deposit
        description: >-
          One counterparty sent transfers of unspecified purpose in 3 or more months, with a mean of at least 10,000
          and a population standard deviation of at most a quarter of the mean.
        config: {meta: {label: salary-like deposit, unit: flag, note: *service}}
      - name: receives_pension
        description: Has a pension transaction.
        config: {meta: {label: pension, unit: flag, note: *service}}
      - name: pays_household_expenses
        description: Has a household transaction or standing order.
        config: {meta: {label: household payments, unit: flag, note: *service}}
      - name: pays_insurance
        description: Has an insurance transaction or standing order.
        config: {meta: {label: insurance, unit: flag, note: *service}}
      - name: makes_leasing_payments
        description: Has a leasing standing order.
        config: {meta: {label: leasing, unit: flag, note: *service}}
      - name: service_diversity
        description: How many of the eight service flags are true.
        config:
          meta:
            label: service variety
            unit: services
            note: "The breadth of the relationship, with no single rare service dominating."
      - name: has_closed
        description: Its closing date has come, so it gets no segment.
        config: {meta: {label: closed, unit: status, note: &status "Decides who gets a segment."}}
      - name: has_gone_dormant
        description: It is open, and its customer has made no transaction for 6 months.
        config: {meta: {label: dormant, unit: status, note: *status}}

  - name: accounts_a_year_ago
    description: >-
      One row per account that had been opened a year ago, with what has happened to it since. It also has the columns of
      customer_behavior_features as they were then, but for median_balance and makes_leasing_payments.
    columns:
      - {name: account_id, description: The account., data_tests: [unique]}
      - {name: start_date, description: The last day of the as-of date's month in the year before.}
      - {name: took_loan, description: Its first loan was granted since; NULL if it had had one.}
      - {name: took_card, description: Its first card was issued since; NULL if it had one.}
      - {name: became_overdrawn, description: A transaction since left its balance below zero; NULL if it began there.}
      - {name: went_dormant, description: It is dormant now; NULL if it was then.}
      - {name: closed_account, description: It was closed since.}
      - name: inflow_change
        description: Its inflow per day since, over that in the year before, less 1; NULL if there was none before.
      - {name: balance_change, description: Its latest balance less that of then.}

  - name: account_context
    description: One row per account, with who and where its owner is. For reading segments; never a model input.
    data_tests: [{has_every_account: {name: account_context_has_every_account}}]
    columns:
      - name: account_id
        description: The account.
        data_tests: [unique, not_null]
      - {name: client_id, description: The owner.}
      - {name: gender, description: "The owner's gender."}
      - {name: age, description: "The owner's age in whole years on the as-of date."}
      - {name: district_id, description: "The district of the account's branch."}
      - {name: district, description: "That district's name."}
      - {name: region, description: "That district's region."}
      - name: loan_status
        description: >-
          Of the latest loan: repaid, ended_unpaid, running or running_in_debt; unknown if the extract was cut at an
          earlier date; NULL without a loan.
      - {name: opened_date, description: When the account was opened.}
      - {name: closed_date, description: When it was closed; NULL if it is open on the as-of date.}
      - {name: transactions_to_date, description: "Its transactions up to the as-of date, whatever the window."}
      - {name: last_transaction_date, description: Its last transaction up to the as-of date.}
      - name: last_customer_date
        description: Its last transaction that was not interest, a penalty or a fee, which are the bank's doing.
      - {name: is_dormant, description: "It is open, and has had no such transaction for 6 months."}
  - name: account_months
    description: >-
      One row per account and calendar month of the last 24 in which it was observed, also without transactions. The
      last month ends on the as-of date.
    config: {meta: {grain: [account_id, month]}}
    data_tests: [{has_grain: {name: account_months_has_its_grain, arguments: {columns: [account_id, month]}}}]
    columns:
      - {name: account_id, description: The account.}
      - {name: month, description: The month's first day.}
      - {name: transactions, description: Number of transactions.}
      - {name: customer_transactions, description: "Those that are not interest, a penalty or a fee."}
      - {name: inflow, description: Sum of incoming amounts.}
      - {name: outflow, description: Sum of outgoing amounts.}
      - {name: income, description: The inflow without the bank's interest.}
      - name: salary
        description: Incoming transfers of unspecified purpose, if the account has had a salary-like deposit in these months.
      - {name: pension, description: Incoming pensions.}
      - name: closing_balance
        description: >-
          Balance after the transaction with the highest id on the month's latest date. In a month without any, the last
          such balance; NULL before the first.
      - {name: lowest_balance, description: "Lowest balance after one of the month's transactions, or else the closing one."}
  - name: behavior_changes
    description: >-
      One row per account and change in its behaviour, judged against its own last 24 months. A change is a reason to
      look or to ask, and no basis for eligibility decisions or adverse treatment.
    config: {meta: {grain: [account_id, signal]}}
    data_tests: [{has_grain: {name: behavior_changes_has_its_grain, arguments: {columns: [account_id, signal]}}}]
    columns:
      - {name: account_id, description: The account.}
      - name: signal
        description: >-
          income_stopped, income_fell, income_rose, salary_ended, salary_began, pension_ended, pension_began,
          balance_drained, newly_overdrawn, went_quiet, came_back or closed.
      - {name: is_adverse, description: It may be a sign of trouble or of leaving.}
      - {name: since_month, description: The first day of the first month that was different.}
      - name: value_before
        description: >-
          The mean amount or number of transactions a month before; for balance_drained the median closing balance, and
          for newly_overdrawn the lowest balance. NULL for closed.
      - {name: value_now, description: "The same since then; for balance_drained, the latest balance."}
      - {name: description, description: The change in a sentence.}

  - name: as_of
    description: >-
      One row, with the date at which accounts, transactions, cards and loans are cut, and the first days of the
      history, the window and the recent months. Not published.
