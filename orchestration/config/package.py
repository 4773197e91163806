"""The files that ship with the package. Nothing ever writes to them."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

HERE = Path(__file__).parents[1]
# A wheel carries these inside the package; a checkout keeps them beside it.
ROOT = HERE if (HERE / "dbt_project").is_dir() else HERE.parent
DBT_PROJECT = ROOT / "dbt_project"
DAGSTER_YAML = ROOT / "dagster.yaml"


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def file_hash(path: Path) -> str:
    return stream_hash(path.open("rb"))


def stream_hash(stream: Any) -> str:
    with stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def dbt_files(project: Path) -> list[Path]:
    """The models, tests, macros and seeds of a dbt project, without what editors leave beside them."""
    files = [path for name in ("macros", "models", "seeds", "tests") for path in (project / name).rglob("*.*")]
    return sorted(f for f in files if f.is_file() and not any(p.startswith(".") for p in f.relative_to(project).parts))


def built_in_dbt_files() -> list[Path]:
    return [*DBT_PROJECT.glob("*.yml"), *dbt_files(DBT_PROJECT)]


def dbt_digest(user_dbt: Path) -> str:
    own = [(path.relative_to(user_dbt), file_hash(path)) for path in dbt_files(user_dbt)]
    return digest(_digest_of(built_in_dbt_files()), own)


def code_digest() -> str:
    """Changes with an upgrade or an edit, after which earlier results no longer count as up to date."""
    patterns = ("*.py", "*.yml", "*.toml", "*.j2")
    return _digest_of(path for top in (HERE, HERE.parent / "ml") for each in patterns for path in top.rglob(each))


def read_yaml(path: Path) -> Any:
    import yaml  # Commands that read no descriptions start faster without it.

    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _digest_of(paths: Iterable[Path]) -> str:
    return digest([(path.name, file_hash(path)) for path in sorted(paths) if not path.name.startswith(".")])
