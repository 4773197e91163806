"""Kills a period extract's run at 32 moments, a quarter of them while it publishes, and checks the home after each.

python -m tests.benchmarks.kills
"""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.kills import assert_whole, kill_when
from tests.support import berka_process, current, new_home, query, releases


def after(seconds, sign):
    """A condition that comes true this long after `sign` first exists."""
    seen = []

    def condition():
        if not seen and sign.exists():
            seen.append(time.monotonic())
        return seen and time.monotonic() - seen[0] >= seconds

    return condition


def stored_files(home):
    return {file.name for file in home.glob("history/*.parquet")}


def main(folder):
    extract, first, home = folder / "bank/1998-12", new_home(folder / "first"), folder / "home"
    berka_process("generate", folder / "bank", "--accounts", 300, "--months", 1).ok()
    berka_process("run", folder / "bank/1998-11", home=first).ok()
    start = time.monotonic()
    berka_process("run", extract, home=shutil.copytree(first, home, symlinks=True)).ok()
    moments = [(seconds, "") for seconds in np.linspace(0.2, time.monotonic() - start - 1, 24)]
    moments += [(seconds, "history/.berka-staging") for seconds in np.linspace(0, 1, 8)]
    expected = query(home, "from customer_segments")
    for seconds, sign in moments:
        shutil.rmtree(home)
        shutil.copytree(first, home, symlinks=True)
        kill_when(after(seconds, home / sign), "run", extract, "--home", home)
        assert_whole(home)
        left = current(home)
        assert len(releases(home)) > 1 or stored_files(home) == stored_files(first)
        berka_process("run", extract, home=home).ok()
        assert_whole(home)
        assert query(home, "from customer_segments").equals(expected)
        print(
            f"killed {seconds:5.2f} s after {sign or 'the start'}: {left} is whole; then {current(home)}",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
