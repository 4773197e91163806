"""Finds a described table's header among a file's first rows, and its columns in that header."""

import re
from dataclasses import replace

from orchestration.config.settings import FILL_IN, TableSettings
from orchestration.config.tables import Table
from orchestration.errors import DataError
from orchestration.extracts.find import Part
from orchestration.readers.heads import Head, Header, plain, usual_width


class Columns:
    def __init__(self, part: Part, table: Table, settings: TableSettings) -> None:
        self.file_name, self.table, self.given_header = part.name, table, settings.header
        own = settings.columns
        usual = {plain(h): column for column, headers in table.columns.items() if column not in own for h in headers}
        self.column_of = usual | {plain(header): column for column, header in own.items()}
        in_folders = {self.column_of.get(plain(name)): value for name, value in part.folder_values.items()}
        self.constants = {column: value for column, value in in_folders.items() if column}

    def find_header(self, heads: list[Head]) -> Header:
        """The row and delimiter that give the most known columns. A file without one takes the settings' header."""
        rows = [row for head in heads for row in head.rows]
        header = max(rows, key=lambda h: (len(self._found(h)), sum(map(bool, h.names))), default=Header([], "", 0))
        if self.given_header and len(self._found(header)) < 2:
            header = self._header_from_settings(heads, list(self.given_header))
        if missing := self.table.missing(self._found(header) | self.constants.keys()):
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

    def _header_from_settings(self, heads: list[Head], names: list[str]) -> Header:
        head = max(heads, key=lambda head: usual_width(head.rows))
        width = usual_width(head.rows)
        rows = [row for row in head.rows if len(row.names) == width]
        is_padded = width == len(names) + 1 and not any(row.names[-1] for row in rows)
        if width != len(names) and not is_padded:
            raise DataError(
                f"{self.file_name} has {width} columns, but header under [tables.{self.table.name}] names {len(names)}."
            )
        return replace(rows[0], names=names + [""] * is_padded, lines=0, is_padded=is_padded)

    def _missing_message(self, missing: list[str], header: Header) -> str:
        lacks, section = f"{self.file_name} has no column {', '.join(missing)}.", f"tables.{self.table.name}"
        # A row with numbers in it is data, and none of it may be shown.
        if len(self._found(header)) < 2 and any(re.search(r"\d{3}|^\d+$", name) for name in header.names):
            return (
                f"{lacks} It seems to have no header row. Add one, or name its columns in their order in berka.toml:\n"
                f"[{section}]\nheader = [{FILL_IN}]  # in quotes, from: {', '.join(self.table.columns)}"
            )
        unknown = [name for name in header.names if name and plain(name) not in self.column_of]
        seen = f" Not recognised: {', '.join(unknown[:20])}." if unknown else ""
        lines = "\n".join(f"{column} = {FILL_IN}" for column in missing)
        return (
            f"{lacks}{seen} Add what is missing, or give your own headers in berka.toml:\n[{section}.columns]\n{lines}"
        )
