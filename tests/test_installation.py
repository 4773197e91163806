"""The package as others get it: from a wheel or from git, away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import CHECKOUT, query

pytestmark = pytest.mark.slow
UV = Path(sys.executable).with_name("uv")


def install(folder, *requirements):
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    subprocess.run([UV, "pip", "install", "--quiet", "--python", folder / "bin/python", *requirements], check=True)
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_works_from_any_directory_with_no_environment_activated(source, tmp_path):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, CHECKOUT], check=True)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"berka-pipeline @ git+{CHECKOUT.as_uri()}"
    programs = install(tmp_path / "venv", "--constraint", CHECKOUT / "constraints.txt", package)
    installed = next(tmp_path.glob("venv/lib/*/site-packages/orchestration"))
    files = {path for path in installed.rglob("*") if "__pycache__" not in path.parts}

    # A folder of the user's own with the name of one of our packages must not get in the way.
    (tmp_path / "elsewhere/ml").mkdir(parents=True)
    (tmp_path / "elsewhere/ml/__init__.py").write_text("raise SystemExit('the wrong ml')")
    environment = {"PATH": os.defpath, "HOME": str(tmp_path), "BERKA_HOME": str(tmp_path / "real")}
    shown = subprocess.check_output(
        [programs / "berka", "demo"], cwd=tmp_path / "elsewhere", env=environment, text=True
    )
    assert "SYNTHETIC" in shown
    assert query(tmp_path / "elsewhere/berka-demo", "from release_info").is_synthetic[0]
    assert not (tmp_path / "real").exists()
    assert files == {path for path in installed.rglob("*") if "__pycache__" not in path.parts}


def test_duckdb_1_1_opens_the_published_database(twice_published, tmp_path):
    script = """
import sys, duckdb
db = duckdb.connect(sys.argv[1], read_only=True)
tables = db.sql("select table_name from duckdb_tables() where comment is not null").fetchall()
print(duckdb.__version__, sum(len(db.sql(f"from gold.{name}").fetchall()) for (name,) in tables))
"""
    python = install(tmp_path / "venv", "duckdb==1.1.3") / "python"
    rows = sum(len(query(twice_published, f"from {file.stem}")) for file in twice_published.glob("current/*.parquet"))
    assert subprocess.check_output([python, "-c", script, twice_published / "warehouse.duckdb"], text=True).split() == [
        "1.1.3",
        str(rows),
    ]
