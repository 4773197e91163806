{{ votes_by_column() }}
