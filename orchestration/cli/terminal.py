"""Results go to stdout; progress and warnings to stderr."""

import re
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from orchestration.home import Home
from orchestration.home.releases.release import Release

# A run words its advice for the UI, where its messages are also shown. These are the same options as flags.
FLAGS = {
    "refit: true in the launchpad": "--refit",
    "accept_changes: true in the launchpad": "--accept-changes",
    "to: RELEASE in the launchpad": "--to RELEASE",
    r"history_from: (\S+) in the launchpad": r"--history-from \1",
    "the partition NAME@": "--as-of ",
}


def say(text: str = "") -> None:
    print(_printable(text))


def note(text: str) -> None:
    print(_printable(text), file=sys.stderr)


def _printable(text: str) -> str:
    """With flags for options, and with control characters spelled out, so that data cannot steer the terminal."""
    for in_the_ui, flag in FLAGS.items():
        text = re.sub(in_the_ui, flag, text)
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cf", "Cs") and c != "\n" else c for c in text)


def paragraph(text: str) -> None:
    width = min(shutil.get_terminal_size().columns, 110)
    say(textwrap.fill(text, width, break_on_hyphens=False) if sys.stdout.isatty() else text)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Columns of numbers line up on the right. A line is never wrapped, so that each row can be searched for."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    cells = [[_cell(value) for value in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, name in enumerate(header):
        is_numeric = all(not row[position].strip("-+0123456789.,%e") or row[position] == "NULL" for row in cells)
        table.add_column(_cell(name), justify="right" if is_numeric else "left")
    for row in cells:
        table.add_row(*row)
    Console(width=sys.maxsize, markup=False, emoji=False, highlight=False).print(table)


def print_list(title: str, items: Sequence[str]) -> None:
    if items:
        say(f"\n{title}")
        for item in items:
            paragraph(f"- {item}")


def synthetic_mark(release: Release) -> str:
    return " (SYNTHETIC DATA)" if release.is_synthetic else ""


def open_home(home: Home) -> None:
    note(f"Home: {home.path}{'' if home.exists else ' (new)'}")
    home.create()


@contextmanager
def progress(text: str) -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal. Elsewhere only waiting and warnings are worth a line."""
    if not sys.stderr.isatty():
        yield lambda step: note(step) if step.startswith(("Waiting", "Warning")) else None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True, markup=False).status(Text(_printable(text))) as spinner:

        def show(step: str) -> None:
            if step.startswith("Warning"):
                note(step)
            spinner.update(Text(_printable(f"{text}: {step}")))

        yield show


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e4 else f"{value:.2f}"
    # A control character in someone's data must not steer the terminal.
    return "NULL" if value is None else "".join(c if c.isprintable() else " " for c in str(value))
