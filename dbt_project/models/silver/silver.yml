# Every table also has `source_row`, its row in the file, and `unreadable_columns`, which is NULL in a good extract.
# A row from the home's history has no `source_row`.
# In a test's arguments, `table` and `header` are the names that the user's file has, for the message.
models:
  - name: accounts
    description: One row per account.
    data_tests:
      - has_every_row_of: {name: accounts_have_every_row, arguments: {table: account}}
      - is_readable: {name: accounts_are_readable, arguments: {table: account}}
      - has_unique_key:
          name: accounts_have_unique_keys
          arguments: {column_name: account_id, table: account, header: account_id}
      - refers_to:
          name: accounts_refer_to_districts
          arguments: {column_name: district_id, table: account, parent: "ref('districts')", parent_table: district, optional: true}
      - is_within_transactions:
          name: accounts_end_with_transactions
          arguments: {column_name: opened_date, table: account, header: date}

  - name: transactions
    description: >-
      One row per transaction of the home's history and the extract, without opening rows, reversals and the entries
      that they cancel. The amount has no sign, and the balance is the one after it. Ids are unique, except that those
      of an account that has left the extracts may have been given out again.
    data_tests:
      - has_every_row_of: {name: transactions_have_every_row, arguments: {table: trans}}
      - is_readable: {name: transactions_are_readable, arguments: {table: trans}}
      - has_unique_key:
          name: transactions_have_unique_keys
          arguments: {column_name: transaction_id, table: trans, header: trans_id}
      - refers_to:
          name: transactions_refer_to_accounts
          arguments:
            column_name: account_id
            table: trans
            parent: "ref('account_roll')"
            parent_table: account
            among: parent.is_listed or parent.has_left
      - adds_up_to_balances: {name: transactions_add_up_for_most_accounts, arguments: {blocking: true}}
      - adds_up_to_balances:
          name: transactions_add_up_for_the_rest
          arguments: {blocking: false}
          config: {severity: warn}

  - name: clients
    description: One row per client.
    data_tests:
      - has_every_row_of: {name: clients_have_every_row, arguments: {table: client}}
      - is_readable: {name: clients_are_readable, arguments: {table: client}}
      - has_unique_key:
          name: clients_have_unique_keys
          arguments: {column_name: client_id, table: client, header: client_id}
      - refers_to:
          name: clients_refer_to_districts
          arguments: {column_name: district_id, table: client, parent: "ref('districts')", parent_table: district, optional: true}

  - name: dispositions
    description: One row per right of a client to use an account, as its owner or as a disponent.
    data_tests:
      - has_every_row_of: {name: dispositions_have_every_row, arguments: {table: disp}}
      - is_readable: {name: dispositions_are_readable, arguments: {table: disp}}
      - has_unique_key:
          name: dispositions_have_unique_keys
          arguments: {column_name: disposition_id, table: disp, header: disp_id}
      - refers_to:
          name: dispositions_refer_to_accounts
          arguments: {column_name: account_id, table: disp, parent: "ref('accounts')", parent_table: account}
      - refers_to:
          name: dispositions_refer_to_clients
          arguments: {column_name: client_id, table: disp, parent: "ref('clients')", parent_table: client, optional: true}

  - name: cards
    description: One row per payment card.
    data_tests:
      - has_every_row_of: {name: cards_have_every_row, arguments: {table: card}}
      - is_readable: {name: cards_are_readable, arguments: {table: card}}
      - has_unique_key: {name: cards_have_unique_keys, arguments: {column_name: card_id, table: card, header: card_id}}
      - refers_to:
          name: cards_refer_to_dispositions
          arguments: {column_name: disposition_id, table: card, parent: "ref('dispositions')", parent_table: disp}
      - is_within_transactions:
          name: cards_end_with_transactions
          arguments: {column_name: issued_date, table: card, header: issued}

  - name: loans
    description: One row per loan, with its status on the day of the extract.
    data_tests:
      - has_every_row_of: {name: loans_have_every_row, arguments: {table: loan}}
      - is_readable: {name: loans_are_readable, arguments: {table: loan}}
      - has_unique_key: {name: loans_have_unique_keys, arguments: {column_name: loan_id, table: loan, header: loan_id}}
      - refers_to:
          name: loans_refer_to_accounts
          arguments: {column_name: account_id, table: loan, parent: "ref('accounts')", parent_table: account}
      - is_not_negative: {name: loans_are_not_negative, arguments: {column_name: amount, table: loan}}
      - is_within_transactions:
          name: loans_end_with_transactions
          arguments: {column_name: granted_date, table: loan, header: date}

  - name: standing_orders
    description: One row per standing order. They carry no date.
    data_tests:
      - has_every_row_of: {name: standing_orders_have_every_row, arguments: {table: order}}
      - is_readable: {name: standing_orders_are_readable, arguments: {table: order}}
      - has_unique_key:
          name: standing_orders_have_unique_keys
          arguments: {column_name: order_id, table: order, header: order_id}
      - refers_to:
          name: standing_orders_refer_to_accounts
          arguments: {column_name: account_id, table: order, parent: "ref('accounts')", parent_table: account}
      - is_not_negative: {name: standing_orders_are_not_negative, arguments: {column_name: amount, table: order}}

  - name: districts
    description: One row per district.
    data_tests:
      - has_every_row_of: {name: districts_have_every_row, arguments: {table: district}}
      - is_readable: {name: districts_are_readable, arguments: {table: district}}
      - has_unique_key:
          name: districts_have_unique_keys
          arguments: {column_name: district_id, table: district, header: a1}

unit_tests:
  - name: a_two_digit_birth_year_is_the_latest_not_after_the_first_account
    model: clients
    overrides:
      macros: {tables_with_text_ids: [], with_stored_rows: select * from from_file}
    given:
      - {input: "ref('code_readings')", rows: []}
      - {input: "ref('decimal_marks')", rows: []}
      - input: ref('date_readings')
        rows:
          - {table_name: account, column_name: date, written: "930101", reading: 1993-01-01}
          - {table_name: account, column_name: date, written: "240101", reading: 2024-01-01}
      - input: ref('account')
        rows: [{account_id: "1", date: "930101"}, {account_id: "2", date: "240101"}]
      - input: ref('disp')
        format: csv
        rows: |
          client_id,account_id
          1,1
          2,2
          3,1
          3,2
          4,2
      - input: ref('client')
        format: csv
        rows: |
          client_id,birth_number
          1,110820
          2,115820
          3,110820
          4,451231
    expect:
      format: csv
      rows: |
        client_id,gender,birth_date
        1,male,1911-08-20
        2,female,2011-08-20
        3,male,1911-08-20
        4,male,1945-12-31
