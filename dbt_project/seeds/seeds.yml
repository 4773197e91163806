seeds:
  - name: codes
    description: >
      One row per known spelling of a code, in Czech and in the English of the data set's guide. Case, accents and
      padding do not matter, and a meaning is also a spelling of itself.
    config:
      column_types: {field: varchar, code: varchar, meaning: varchar}
  - name: date_formats
    description: One row per way to write a date. `parts` is the order of the pattern's three groups.
    config:
      column_types: {format: varchar, parts: varchar, pattern: varchar}
  - name: signals
    description: >
      One row per kind of change in behaviour. In its sentence, 0 stands for the month in which it began, and 1 and 2
      for the figures before and now.
    config:
      column_types: {signal: varchar, is_adverse: boolean, sentence: varchar}
