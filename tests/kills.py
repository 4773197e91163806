"""Killing a run, and telling whether the home came through."""

import json
import signal
import subprocess

import psutil

from orchestration.config import package
from tests.support import BERKA, berka, query, wait_until


def kill_when(condition, *arguments):
    """SIGKILL to `berka` alone, as the out-of-memory killer would send it. Returns the children that it had."""
    run = subprocess.Popen([BERKA, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_until(lambda: run.poll() is not None or condition(), "the moment to kill", pause=0.002)
    if run.poll() is not None:
        assert run.returncode == 0, "the run failed before it could be killed"
        return []
    run.send_signal(signal.SIGSTOP)
    children = psutil.Process(run.pid).children(recursive=True)
    run.kill()
    run.wait()
    return children


def assert_whole(home):
    manifest = json.loads((home / "current/manifest.json").read_text())
    assert {name: package.file_hash(home / "current" / name) for name in manifest["checksums"]} == manifest["checksums"]
    for part in (manifest.get("rests_on") or {"parts": {}})["parts"].values():
        assert {name: package.file_hash(home / "history" / name) for name in part["files"]} == part["files"]
    assert query(home, "from release_info").release_id[0] == manifest["release_id"]
    assert manifest["release_id"] in berka("status", home=home).ok()
