# How the extract writes its dates, codes and numbers. Each is decided once per column or distinct text, not per row.
models:
  - name: date_readings
    description: One row per distinct text in a date column, with the date that it means in that column's format.
  - name: code_readings
    description: One row per distinct text in a code column, with its meaning in English.
  - name: number_votes
    description: >-
      One row per column of numbers or ids, and per slice on a cluster. It has the values that need a decimal point less
      those that need a comma, and whether any id is text.
  - name: decimal_marks
    description: One row per numeric column, with its decimal mark; NULL if nothing tells.
  - name: text_ids
    description: One row per table whose ids are text. The ids of the others are whole numbers.
  - name: trans_layout
    description: One row, which says whether the transactions have types, balances and signs.
