"""Wall time and peak memory of a command, with all the processes that it starts."""

import subprocess
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Measured(NamedTuple):
    seconds: float
    gigabytes: float
    out: str


def measure(*command, **options):
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen([str(part) for part in command], stdout=out, stderr=err, **options)
        while not _ended(process):
            peak = max(peak, _resident(process))
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{err.read()}")
        return Measured(seconds, peak / 1e9, out.read())


def megabytes(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def _ended(process):
    with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
        process.wait(0.1)
        return True
    return False


def _resident(process):
    """Shared libraries count once per process, so this errs on the high side."""
    with suppress(psutil.NoSuchProcess):
        return sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
    return 0
