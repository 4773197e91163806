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
    silver: {+schema: silver}
    gold: {+schema: gold}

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
  # The one description of the eight tables. The loader finds files and columns by it, and the macros convert by it.
  #
  # A table's `also` lists its other file names, and a column's its other headers. `kind` is integer, number, date,
  # code, text, birth_number or account_number. A `nullable` column may have gaps; an `optional` one may be left out
  # of the file as well. A `private` value is never shown. A code's `field` is its key in seeds/codes.csv.
  tables:
    account:
      also: [accounts]
      essential: true
      columns:
        account_id: {kind: integer}
        district_id: {kind: integer, nullable: true}
        frequency: {kind: code, field: frequency, nullable: true}
        date: {kind: date}
    trans:
      also: [transaction, transactions]
      essential: true
      columns:
        trans_id: {kind: integer, also: [transaction_id]}
        account_id: {kind: integer}
        date: {kind: date}
        type: {kind: code, field: direction}
        operation: {kind: code, field: operation, nullable: true}
        amount: {kind: number}
        balance: {kind: number}
        k_symbol: {kind: code, field: purpose, nullable: true}
        bank: {kind: text, nullable: true}
        account: {kind: account_number, nullable: true, private: true}
    client:
      also: [clients]
      needs_one_of: [[birth_number], [gender, birth_date]]
      columns:
        client_id: {kind: integer}
        birth_number: {kind: birth_number, optional: true, private: true}
        gender: {kind: code, field: gender, optional: true}
        birth_date: {kind: date, optional: true, private: true}
        district_id: {kind: integer, nullable: true}
    disp:
      also: [disps, disposition, dispositions]
      columns:
        disp_id: {kind: integer, also: [disposition_id]}
        client_id: {kind: integer}
        account_id: {kind: integer}
        type: {kind: code, field: role}
    card:
      also: [cards]
      columns:
        card_id: {kind: integer}
        disp_id: {kind: integer, also: [disposition_id]}
        type: {kind: code, field: card_type, nullable: true}
        issued: {kind: date}
    loan:
      also: [loans]
      columns:
        loan_id: {kind: integer}
        account_id: {kind: integer}
        date: {kind: date}
        amount: {kind: number}
        duration: {kind: integer, nullable: true}
        payments: {kind: number, nullable: true}
        status: {kind: code, field: loan_status, nullable: true}
    order:
      also: [orders, standing_order, standing_orders]
      columns:
        order_id: {kind: integer}
        account_id: {kind: integer}
        bank_to: {kind: text, nullable: true}
        account_to: {kind: account_number, nullable: true, private: true}
        amount: {kind: number}
        k_symbol: {kind: code, field: purpose, nullable: true}
    district:
      also: [districts]
      columns:
        a1: {kind: integer, also: [district_id]}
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
