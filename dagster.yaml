# Copied into a new home's dagster/ folder, where you may edit it.
telemetry:
  enabled: false

nux:
  enabled: false

# Runs in one home take turns anyway (a file lock also holds runs from the command line); the queue shows the order.
concurrency:
  runs:
    max_concurrent_runs: 1

# The runs of a backfill enter the queue oldest extract first.
run_coordinator:
  module: orchestration.defs.coordinator
  class: OldestFirstCoordinator

# For the terminal. The UI's event log has every event whatever this is.
python_logs:
  python_log_level: WARNING

run_monitoring:
  enabled: true
  poll_interval_seconds: 15
  free_slots_after_run_end_seconds: 60

# Steps report through Dagster's event log. dbt's own log is in the extract's work folder.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  sensor:
    purge_after_days:
      skipped: 7
