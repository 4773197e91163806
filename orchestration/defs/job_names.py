"""The jobs' names, for modules that start a job without importing the pipeline."""

PUBLISH = "publish_extract"
FEATURES = "build_features"
REMODEL = "remodel"
