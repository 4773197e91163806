models:
  - name: feature_dates
    description: >-
      The two dates for which features are computed: the as-of date, and a year before, from which the outcomes are
      measured.
  - name: observations
    description: >-
      One row per feature date and account opened by then, with the days and the months that it is observed for, and
      whether it is dormant.
  - name: observed_accounts
    description: The observations on the as-of date.
  - name: transaction_kinds
    description: >-
      One row per pair of operation and purpose. Each has a bit, so that one number holds the kinds that an account has
      used. Interest, penalties and fees are the bank's doing, and all else the customer's.
  - name: first_open_month
    description: >-
      One row, with the first month that the extract can have changed. The sums of earlier ones come from the history.
  - name: summed_months
    description: The rows of `monthly_activity` from the first open month on, summed from the transactions.
  - name: monthly_activity
    description: One row per account and month with transactions, up to the as-of date. Its columns add up over months.
  - name: flow_features
    description: One row per feature date and account with transactions in the window, with their counts, sums, shares and variety.
  - name: balance_features
    description: One row per feature date and account with transactions in the window, with the level and spread of its balances.
  - name: median_balances
    description: >-
      One row per account with transactions in the window. A median cannot be put together from months, and is too
      costly to compute for a year ago as well.
  - name: service_features
    description: One row per feature date and account, with the services that it uses.
  - name: dated_features
    description: One row per feature date and account, with all features.
  - name: monthly_series
    description: One row per open account, with each measure of its recent months as a list, the latest first.
  - name: pauses
    description: >-
      One row per account and stream (income, salary, pension or the customer's activity) that is in a pause which is
      unusual for it, or came out of one in the last six months.
  - name: income_shifts
    description: One row per account whose monthly income has moved to a clearly lower or higher level.
  - name: balance_changes
    description: One row per account whose balance is drained, and one per account that is newly overdrawn.
