"""The names of the jobs, for modules that start one without importing Dagster."""

PUBLISH = "publish_extract"
FEATURES = "build_features"
REMODEL = "remodel"
PROMOTE = "promote"
ROLLBACK = "rollback"
PULL = "pull_extract"
PARTITIONS = "extracts"

# On a run that nobody asked for by name. Its value is the digest of the extract's fingerprint.
AUTOMATIC_TAG = "berka/input"


def prefixed(name: str, key_prefix: str | None) -> str:
    return f"{key_prefix}_{name}" if key_prefix else name
