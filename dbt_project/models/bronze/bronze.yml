models:
  - name: account
    description: The account file as text, one row per row of the file, with the file's name and the row's number.
    data_tests: [{has_every_row_of_file: {name: account_has_every_row_of_file}}]
  - name: trans
    description: The trans file as text, one row per row of the file, with the file's name and the row's number.
    data_tests: [{has_every_row_of_file: {name: trans_has_every_row_of_file}}]
  - name: client
    description: The client file as text, one row per row of the file, with the file's name and the row's number.
    data_tests: [{has_every_row_of_file: {name: client_has_every_row_of_file}}]
  - name: disp
    description: The disp file as text, one row per row of the file, with the file's name and the row's number.
    data_tests: [{has_every_row_of_file: {name: disp_has_every_row_of_file}}]
  - name: card
    description: The card file as text, one row per row of the file, with the file's name and the row's number.
    data_tests: [{has_every_row_of_file: {name: card_has_every_row_of_file}}]
  - name: loan
    description: The loan file as text, one row per row of the file, with the file's name and the row's number.
    data_tests: [{has_every_row_of_file: {name: loan_has_every_row_of_file}}]
  - name: order
    description: The order file as text, one row per row of the file, with the file's name and the row's number.
    data_tests: [{has_every_row_of_file: {name: order_has_every_row_of_file}}]
  - name: district
    description: The district file as text, one row per row of the file, with the file's name and the row's number.
    data_tests: [{has_every_row_of_file: {name: district_has_every_row_of_file}}]
