"""Runs a job in this process, on the instance that the UI shows."""

import os
import signal
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import dagster as dg

from orchestration.defs.instance import fail_dead_runs, is_cancelled, logs_kept_open, marked_alive
from orchestration.defs.names import PARTITIONS
from orchestration.home import Home


def execute(
    job: dg.JobDefinition,
    instance: dg.DagsterInstance,
    home: Home,
    key: str,
    options: dict[str, object],
    tags: dict[str, str],
    on_progress: Callable[[str], object],
) -> dg.ExecuteInProcessResult:
    def tell(entry: dg.EventLogEntry) -> None:
        if entry.dagster_event_type == dg.DagsterEventType.STEP_START:
            on_progress(str(entry.step_key).replace("_", " "))
        elif entry.user_message.startswith(("Waiting", "Warning")):
            on_progress(entry.user_message)

    run_id = str(uuid.uuid4())
    fail_dead_runs(instance, home)
    instance.add_dynamic_partitions(PARTITIONS, [key])
    instance.add_event_listener(run_id, tell)
    config = {
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        "resources": {"build": {"config": options}},
    }
    with marked_alive(home, run_id), logs_kept_open(home, run_id), _interrupted_on_request(instance, run_id):
        return job.execute_in_process(
            config, instance=instance, partition_key=key, run_id=run_id, tags=tags, raise_on_error=False
        )


@contextmanager
def _interrupted_on_request(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    """The UI's Terminate can only mark a run that it did not launch, so we watch for the mark. It acts as Ctrl-C."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            if is_cancelled(instance, run_id) and not done.is_set():
                os.kill(os.getpid(), signal.SIGINT)
                return

    handlers = {stop: signal.signal(stop, signal.default_int_handler) for stop in (signal.SIGINT, signal.SIGTERM)}
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
