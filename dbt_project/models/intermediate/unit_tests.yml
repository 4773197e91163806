# The feature rules that are easy to get wrong. Only the test suite runs these.
unit_tests:
  - name: a_month_closes_with_the_highest_id_of_its_last_day_and_interest_is_no_operation_or_income
    model: summed_months
    overrides: {macros: {tables_with_text_ids: []}}
    given:
      - &as_of {input: "ref('as_of')", rows: [{as_of_date: 1998-03-01, window_start: 0001-01-01}]}
      - {input: "ref('first_open_month')", rows: [{month: 1998-01-01}]}
      - input: ref('transaction_kinds')
        format: csv
        rows: |
          operation,purpose,kind_bit,is_by_customer
          cash_deposit,unspecified,1,true
          cash_withdrawal,unspecified,2,true
          card_withdrawal,unspecified,4,true
          incoming_transfer,pension,8,true
          ,interest,16,false
      - input: ref('transactions')
        format: csv
        rows: |
          transaction_id,account_id,transaction_date,direction,operation,purpose,amount,balance
          1,1,1998-01-02,inflow,cash_deposit,unspecified,100,100
          2,1,1998-01-03,outflow,cash_withdrawal,unspecified,90,10
          9,1,1998-01-04,outflow,card_withdrawal,unspecified,30,-20
          5,1,1998-01-31,inflow,incoming_transfer,pension,50,30
          4,1,1998-01-31,inflow,,interest,1,31
          6,1,1998-03-02,inflow,,interest,1,32
    expect:
      rows:
        - {operations: 4, cash_withdrawals: 2, overdrawn: 1, kinds: 31, inflow: 151, income: 150, closing_balance: 30}

  - name: a_salary_is_large_steady_and_from_one_sender_in_three_months
    model: service_features
    given:
      - &dates
        input: ref('feature_dates')
        rows: [{years_ago: 0, feature_date: 1998-03-01, window_start: 0001-01-01}]
      - {input: "ref('cards')", rows: []}
      - {input: "ref('dispositions')", rows: []}
      - {input: "ref('loans')", rows: []}
      - {input: "ref('standing_orders')", rows: []}
      - {input: "ref('flow_features')", rows: []}
      - {input: "ref('observations')", format: sql, rows: "select range as account_id, 0 as years_ago from range(1, 8)"}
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

  - name: months_are_calendar_months_with_both_ends_counted_until_the_closing
    model: observations
    given:
      - *as_of
      - *dates
      - {input: "ref('monthly_activity')", rows: []}
      - {input: "source('run', 'options')", rows: [{dormant_months: 6}]}
      - input: ref('accounts')
        rows:
          - {account_id: 1, opened_date: 1997-01-31, closed_date: 1998-06-30}
          - {account_id: 2, opened_date: 1998-03-01}
          - {account_id: 3, opened_date: 1998-03-02}
          - {account_id: 4, opened_date: 1997-01-31, closed_date: 1997-03-01}
    expect:
      format: csv
      rows: |
        account_id,observed_months,closed_date
        1,15,
        2,1,
        4,3,1997-03-01
