# Copied into a new home's dagster/ folder, where you may edit it.
telemetry:
  enabled: false

nux:
  enabled: false

# Runs in one home take turns anyway (a file lock also holds runs from the command line); the queue shows the order.
concurrency:
  runs:
    max_concurrent_runs: 1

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
