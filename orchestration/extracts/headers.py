"""Finds a described table's header among a file's first rows, and its columns in that header."""

import re

from orchestration.config.tables import Table
from orchestration.errors import DataError
from orchestration.readers.delimited import Header
from orchestration.readers.rows import Head


def plain(header: str) -> str:
    """`Account ID`, `account_id` and `AccountId` are one name."""
    return re.sub(r"[\W_]", "", header.casefold())


class Columns:
    def __init__(self, file_name: str, table: Table, own_headers: dict[str, str]) -> None:
        self.file_name, self.table = file_name, table
        usual = {
            plain(h): column for column, headers in table.columns.items() if column not in own_headers for h in headers
        }
        self.column_of = usual | {plain(header): column for column, header in own_headers.items()}

    def find_header(self, heads: list[Head]) -> Header:
        """The row and delimiter that give the most known columns, or failing that the most fields."""
        options = [head.header(row) for head in heads for row in range(len(head.rows))]
        header = max(options, key=lambda h: (len(self._found(h)), sum(map(bool, h.names))), default=Header([], "", 0))
        if missing := self.table.missing(self._found(header)):
            raise DataError(self._missing_message(missing, header))
        return header

    def positions(self, header: Header) -> dict[str, int]:
        positions: dict[str, int] = {}
        for position, name in enumerate(header.names):
            column = self.column_of.get(plain(name))
            if column in positions:
                twice = f"{header.names[positions[column]]!r} and {name!r}"
                raise DataError(f"{self.file_name} has two columns for {column}: {twice}. Remove or rename one.")
            if column:
                positions[column] = position
        return positions

    def _found(self, header: Header) -> set[str]:
        return {self.column_of[key] for key in map(plain, header.names) if key in self.column_of}

    def _missing_message(self, missing: list[str], header: Header) -> str:
        # In a file without a header this row is data, and its numbers may be private.
        is_data = any(re.search(r"\d{3}", name) for name in header.names) and not self._found(header)
        unknown = [name for name in header.names if name and plain(name) not in self.column_of]
        seen = f" Not recognised: {', '.join(unknown[:20])}." if unknown else ""
        seen = " It seems to have no header row." if is_data else seen
        lines = "\n".join(f'{column} = "your header"' for column in missing)
        return (
            f"{self.file_name} has no column {', '.join(missing)}.{seen} Add what is missing, or give your own "
            f"headers in berka.toml:\n[tables.{self.table.name}.columns]\n{lines}"
        )
