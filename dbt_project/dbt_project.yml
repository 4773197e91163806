name: berka
profile: berka
require-dbt-version: ">=1.11.0"

flags:
  send_anonymous_usage_stats: false
  require_generic_test_arguments_property: true

on-run-start: "{{ limit_memory() }}"

models:
  berka:
    # Only what is in the folder gold is published.
    +schema: intermediate
    +materialized: table
    bronze: {+schema: bronze, +materialized: view}
    # The work that grows with the transactions is done in slices if they are many, or if there is a cluster.
    silver:
      +schema: silver
      parsing:
        number_votes: &by_row {+materialized: sliced, +meta: {sliced_by: source_row}}
      ledger:
        entries: *by_row
        entry_totals: &by_account {+materialized: sliced, +meta: {sliced_by: account_id}}
        running_balances: *by_account
    intermediate:
      summed_months: *by_account
      median_balances: *by_account
      flow_features: *by_account
      balance_features: *by_account
      changes:
        monthly_series: *by_account
        pauses: *by_account
        income_shifts: *by_account
        balance_changes: *by_account
    gold:
      +schema: gold
      account_months: *by_account

seeds:
  berka:
    +schema: silver

data_tests:
  berka:
    # The rows that fail a test stay queryable, and the pipeline words its message from them.
    +store_failures: true
    +schema: audit

vars:
  # `source_row` is the row in its file, plus this for each earlier part of the table.
  rows_per_part: 10000000000
  # The months of `account_months`, which are also the past that a change of behaviour is judged against.
  recent_months: 24
  # The one description of the eight tables. The loader finds files and columns by it, and the macros convert by it.
  #
  # A table's `also` lists its other file names, and a column's its other headers. `kind` is id, integer, number, date,
  # code, text, birth_number or account_number. An id is `of` the table whose key it is. A `nullable` column may have
  # gaps; an `optional` one may be left out of the file as well. A `private` value is never shown. A code's `field` is
  # its key in seeds/codes.csv.
  tables:
    account:
      also: [accounts]
      essential: true
      columns:
        account_id: {kind: id, of: account}
        district_id: {kind: id, of: district, nullable: true}
        frequency: {kind: code, field: frequency, nullable: true}
        date: {kind: date}
        closed_date: {kind: date, optional: true, also: [closing_date, date_closed]}
    trans:
      also: [transaction, transactions]
      essential: true
      columns:
        trans_id: {kind: id, of: trans, also: [transaction_id]}
        account_id: {kind: id, of: account}
        date: {kind: date}
        type: {kind: code, field: direction, optional: true}
        operation: {kind: code, field: operation, nullable: true}
        amount: {kind: number}
        balance: {kind: number, optional: true}
        k_symbol: {kind: code, field: purpose, nullable: true}
        bank: {kind: text, nullable: true}
        account: {kind: account_number, nullable: true, private: true}
        reversal: {kind: code, field: reversal, optional: true, also: [is_reversal, storno]}
    client:
      also: [clients]
      needs_one_of: [[birth_number], [gender, birth_date]]
      columns:
        client_id: {kind: id, of: client}
        birth_number: {kind: birth_number, optional: true, private: true}
        gender: {kind: code, field: gender, optional: true}
        birth_date: {kind: date, optional: true, private: true}
        district_id: {kind: id, of: district, nullable: true}
    disp:
      also: [disps, disposition, dispositions]
      columns:
        disp_id: {kind: id, of: disp, also: [disposition_id]}
        client_id: {kind: id, of: client}
        account_id: {kind: id, of: account}
        type: {kind: code, field: role}
    card:
      also: [cards]
      columns:
        card_id: {kind: id, of: card}
        disp_id: {kind: id, of: disp, also: [disposition_id]}
        type: {kind: code, field: card_type, nullable: true}
        issued: {kind: date}
    loan:
      also: [loans]
      columns:
        loan_id: {kind: id, of: loan}
        account_id: {kind: id, of: account}
        date: {kind: date}
        amount: {kind: number}
        duration: {kind: integer, nullable: true}
        payments: {kind: number, nullable: true}
        status: {kind: code, field: loan_status, nullable: true}
    order:
      also: [orders, standing_order, standing_orders]
      columns:
        order_id: {kind: id, of: order}
        account_id: {kind: id, of: account}
        bank_to: {kind: text, nullable: true}
        account_to: {kind: account_number, nullable: true, private: true}
        amount: {kind: number}
        k_symbol: {kind: code, field: purpose, nullable: true}
    district:
      also: [districts]
      columns:
        a1: {kind: id, of: district, also: [district_id]}
        a2: {kind: text, nullable: true}
        a3: {kind: text, nullable: true}
        a4: {kind: number, optional: true}
        a5: {kind: number, optional: true}
        a6: {kind: number, optional: true}
        a7: {kind: number, optional: true}
        a8: {kind: number, optional: true}
        a9: {kind: number, optional: true}
        a10: {kind: number, optional: true}
        a11: {kind: number, optional: true}
        a12: {kind: number, optional: true}
        a13: {kind: number, optional: true}
        a14: {kind: number, optional: true}
        a15: {kind: number, optional: true}
        a16: {kind: number, optional: true}
