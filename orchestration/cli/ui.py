"""`berka ui`: Dagster's web server and daemon on the home's instance."""

import os
import signal
import socket
import sys

from orchestration.cli.terminal import note, open_home
from orchestration.config.settings import load_settings
from orchestration.definitions import build_definitions
from orchestration.defs.instance import fail_dead_runs, instance_folder, open_instance
from orchestration.errors import UsageError
from orchestration.home import Home

HOST = "127.0.0.1"


def serve(home: Home, port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UsageError(
            f"Cannot listen on port {port} ({os.strerror(error.errno or 0)}). Choose another with --port."
        ) from None
    open_home(home)
    # Here a mistake in the settings or the dbt project is one sentence. In the UI it would be a broken code location.
    load_settings(home.settings_file)
    build_definitions(home.path)
    with open_instance(home) as instance:
        fail_dead_runs(instance, home)
    note(
        f"Starting Dagster at http://{HOST}:{port}. It has no login. Extracts put in {home.landing} run by themselves."
    )
    environment = os.environ | {
        "BERKA_HOME": str(home.path),
        "DAGSTER_HOME": str(instance_folder(home)),
        # The sensor reads each new extract once, which for large ones takes longer than Dagster's usual minute.
        "DAGSTER_SENSOR_GRPC_TIMEOUT_SECONDS": "1800",
        "DAGSTER_SCHEDULE_GRPC_TIMEOUT_SECONDS": "1800",
        # Its successor, `dg dev`, needs a project checkout, which an installed package does not have.
        "PYTHONWARNINGS": "ignore:Function `dev_command` is superseded,ignore:Parameter `execution_type`",
    }
    # Away from the user's directory, whose own `ml` folder or `.env` file Dagster would pick up.
    os.chdir(home.dagster)
    options = f"--module-name orchestration.definitions --host {HOST} --port {port} --log-level warning".split()
    # A script's background job ignores SIGINT, and Dagster would then ignore SIGTERM as well.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, [sys.executable, "-m", "dagster", "dev", *options], environment)
