# The feature rules that are easy to get wrong. Only the test suite runs these.
unit_tests:
  - name: shares_count_only_transactions_that_have_an_operation
    model: customer_behavior_features
    overrides: {macros: {tables_with_text_ids: []}}
    given:
      - &as_of {input: "ref('as_of')", rows: [{as_of_date: 1998-03-01}]}
      - {input: "ref('accounts')", rows: [{account_id: 1, opened_date: 1998-01-01}]}
      - &no_cards {input: "ref('cards')", rows: []}
      - &no_dispositions {input: "ref('dispositions')", rows: []}
      - &no_loans {input: "ref('loans')", rows: []}
      - &no_orders {input: "ref('standing_orders')", rows: []}
      - input: ref('transactions')
        format: csv
        rows: |
          transaction_id,account_id,transaction_date,direction,operation,purpose,amount,balance
          1,1,1998-01-02,inflow,cash_deposit,unspecified,100,100
          2,1,1998-01-03,outflow,cash_withdrawal,unspecified,90,10
          3,1,1998-01-04,outflow,card_withdrawal,unspecified,30,-20
          5,1,1998-01-31,inflow,incoming_transfer,pension,50,30
          4,1,1998-01-31,inflow,,interest,1,31
    expect:
      rows:
        - cash_deposit_share: 0.25
          cash_withdrawal_share: 0.5
          incoming_transfer_share: 0.25
          negative_balance_share: 0.2
          operation_diversity: 4
          purpose_diversity: 2
          transaction_diversity: 5
          latest_balance: 30

  - name: a_salary_is_large_steady_and_from_one_sender_in_three_months
    model: customer_behavior_features
    overrides: {macros: {tables_with_text_ids: []}}
    given:
      - *as_of
      - *no_cards
      - *no_dispositions
      - *no_loans
      - *no_orders
      - input: ref('accounts')
        format: sql
        rows: select range as account_id, date '1998-01-01' as opened_date, null::date as closed_date from range(1, 8)
      - input: ref('transactions')
        format: sql
        rows: |
          select
              1 as transaction_id, account_id, date '1998-01-01' + unnest(days) as transaction_date,
              'inflow' as direction, 'incoming_transfer' as operation, purpose, unnest(amounts) as amount,
              0.0 as balance, 'AB' as counterparty_bank, unnest(senders) as counterparty_account
          from (values
              (1, 'unspecified', [0, 31, 59], [10000, 10000, 10000], ['a', 'a', 'a']),
              (2, 'unspecified', [0, 31, 32], [20000, 20000, 20000], ['a', 'a', 'a']),
              (3, 'unspecified', [0, 31, 59], [20000, 20000, 20000], ['a', 'a', 'b']),
              (4, 'unspecified', [0, 31, 59], [9999, 10000, 10000], ['a', 'a', 'a']),
              (5, 'pension', [0, 31, 59], [20000, 20000, 20000], ['a', 'a', 'a']),
              (6, 'unspecified', [0, 1, 31, 59], [15000, 25000, 15000, 25000], ['a', 'a', 'a', 'a']),
              (7, 'unspecified', [0, 31, 59], [20000, 20000, 20000], [null, null, null])
          ) as senders (account_id, purpose, days, amounts, senders)
    expect:
      format: csv
      rows: |
        account_id,receives_salary_like_deposit
        1,true
        2,false
        3,false
        4,false
        5,false
        6,true
        7,false

  - name: months_are_calendar_months_with_both_ends_counted_and_nothing_after_the_cut
    model: customer_behavior_features
    overrides: {macros: {tables_with_text_ids: []}}
    given:
      - *as_of
      - *no_cards
      - *no_dispositions
      - *no_orders
      - {input: "ref('loans')", rows: [{account_id: 1, granted_date: 1998-03-02}]}
      - input: ref('accounts')
        rows:
          - {account_id: 1, opened_date: 1997-01-31}
          - {account_id: 2, opened_date: 1998-03-01}
          - {account_id: 3, opened_date: 1998-03-02}
      - input: ref('transactions')
        format: csv
        rows: |
          transaction_id,account_id,transaction_date,direction,purpose,amount,balance
          1,1,1997-01-31,inflow,interest,1,1
          2,1,1998-01-01,inflow,interest,1,2
          3,1,1998-01-31,inflow,interest,1,3
          4,1,1998-03-02,inflow,interest,1,4
    expect:
      format: csv
      rows: |
        account_id,observed_months,active_months,transaction_count,loan_count,inflow_to_outflow_ratio,balance_std
        1,15,2,3,0,,1
        2,1,0,0,0,,
