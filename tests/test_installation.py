"""The package as others get it: from a wheel or from git, away from the checkout."""

import os
import subprocess

import pytest

from tests.support import CHECKOUT, UV, add_own_feature, install, new_home, query

pytestmark = pytest.mark.slow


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


def test_a_user_of_the_wheel_adds_a_dbt_feature_and_clusters_on_it(extract, empty_home, tmp_path):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, CHECKOUT], check=True)
    programs = install(tmp_path / "venv", "--constraint", CHECKOUT / "constraints.txt", *tmp_path.glob("*.whl"))
    new_home(add_own_feature(empty_home), "model.features = ['weekend_share', 'average_balance']")
    environment = {"PATH": os.defpath, "HOME": str(tmp_path)}
    subprocess.run(
        [programs / "berka", "run", extract, "--home", empty_home], cwd=tmp_path, env=environment, check=True
    )
    assert query(empty_home, "from feature_diagnostics").feature.tolist() == ["weekend_share", "average_balance"]
    assert query(empty_home, "from segment_profiles").median_weekend_share.between(0, 1).all()
