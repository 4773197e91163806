"""A release's models/ folder: the model in open formats, and as plain scikit-learn pickles for other programs."""

import copy
import io
import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import joblib

from ml.segmentation.model import Model
from ml.segmentation.model_format import from_parameters, to_parameters
from ml.segmentation.sweep import Choice
from orchestration.home.paths import Home
from orchestration.home.releases.ancestry import all_releases
from orchestration.home.releases.frames import read_parquet, to_arrow, to_parquet
from orchestration.home.releases.release import Release


@dataclass(frozen=True)
class NamedModel:
    """A model with what the pipeline knows about it."""

    model: Model
    definition: dict[str, Any]
    training_digest: str
    """Of its training data and settings: a refit with the same digest would only repeat it."""
    choice: Choice
    trained_as_of: str
    name_keys: dict[int, str]
    """The entry of the catalogue that names each segment, for those that have one."""
    names: dict[int, str]


def model_files(named: NamedModel) -> dict[str, bytes]:
    model = named.model
    kmeans = copy.copy(model.kmeans)
    kmeans.segment_ids_ = model.segment_ids
    estimators = {
        "preprocessing_pipeline": model.preprocessing,
        "pca": model.pca,
        "clustering_model": kmeans,
        "gmm": model.gmm,
        "isolation_forest": model.outliers.forest,
    }
    about = {
        "definition": named.definition,
        "fingerprint": named.training_digest,
        "choice": asdict(named.choice),
        "trained_as_of": named.trained_as_of,
        "name_keys": named.name_keys,
        "names": named.names,
    }
    frames = {"training_features": model.training.reset_index(), "training_scores": model.outliers.training_scores}
    return {
        "model.json": json.dumps(about | {"parameters": to_parameters(model)}, indent=1).encode(),
        **{f"{name}.parquet": to_parquet(to_arrow(frame)) for name, frame in frames.items()},
        **{f"{name}.joblib": _pickled(estimator) for name, estimator in estimators.items()},
    }


def load_model(release: Release) -> NamedModel:
    """Never from the pickles, so it works the same after any library upgrade."""
    saved = json.loads(release.file("models/model.json").read_bytes())
    training = read_parquet(release.file("models/training_features.parquet")).set_index("account_id")
    return NamedModel(
        model=from_parameters(
            saved["parameters"], training, read_parquet(release.file("models/training_scores.parquet"))
        ),
        definition={"method": "kmeans"} | saved["definition"],  # Format 1 knew no other.
        training_digest=saved["fingerprint"],
        choice=Choice(**saved["choice"]),
        trained_as_of=saved["trained_as_of"],
        name_keys={int(segment): key for segment, key in saved["name_keys"].items()},
        names={int(segment): name for segment, name in saved["names"].items()},
    )


def first_unused_id(home: Home, kind: str = "segment") -> int:
    """Of a `segment` or `natural_group`. Rolled-back releases count too: analysts may have seen their ids."""
    used = [-1]
    for release in all_releases(home):
        if release.has_manifest:
            used += release.manifest.get(f"{kind}_ids", [])
        else:
            with suppress(OSError, ValueError, KeyError):
                used += read_parquet(release.path / "customer_segments.parquet")[f"{kind}_id"].dropna().tolist()
    return 1 + int(max(used))


def _pickled(estimator: object) -> bytes:
    buffer = io.BytesIO()
    joblib.dump(estimator, buffer)
    return buffer.getvalue()
