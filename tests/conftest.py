import os
import shutil

import pytest
from filelock import FileLock
from hypothesis import settings

pytest.register_assert_rewrite("tests.support", "tests.feeds")

from orchestration.warehouse import process, project  # noqa: E402
from tests import forked_dbt, support  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _away_from_real_homes(tmp_path, monkeypatch):
    monkeypatch.setenv("BERKA_HOME", str(tmp_path / "default-home"))


@pytest.fixture(scope="session", autouse=True)
def _with_dbt_imported_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(project, "start_dbt", forked_dbt.start_dbt)
        patch.setattr(process, "start_dbt_early", lambda: None)
        yield


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Makes a folder once for all of pytest's workers."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def folder(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                shutil.rmtree(root / name, ignore_errors=True)
                make(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return folder


@pytest.fixture(scope="session")
def extract(once):
    """A generated bank at the end of 1998."""
    return once("bank", lambda path: support.berka("generate", path, "--accounts", 300, "--seed", 1).ok())


@pytest.fixture(scope="session")
def published(once, extract):
    """A home with one release, of that bank at the end of 1997. Not to be changed."""
    return once(
        "published",
        lambda path: support.berka("run", extract, "--as-of", "1997-12-31", home=support.new_home(path)).ok(),
    )


@pytest.fixture(scope="session")
def twice_published(once, published, extract):
    """The same with a second release, of the end of 1998. Not to be changed."""
    return once(
        "twice", lambda path: support.berka("run", extract, home=shutil.copytree(published, path, symlinks=True)).ok()
    )


@pytest.fixture
def home(published, tmp_path):
    """A copy of `published` that a test may change."""
    return shutil.copytree(published, tmp_path / "home", symlinks=True)


@pytest.fixture
def later_home(twice_published, tmp_path):
    return shutil.copytree(twice_published, tmp_path / "later-home", symlinks=True)


@pytest.fixture
def built_home(later_home):
    """`later_home` with its features built again, because a work folder does not survive being copied."""
    assert support.materialise(later_home, "bank", job="build_features") == ""
    return later_home


@pytest.fixture
def empty_home(tmp_path):
    return support.new_home(tmp_path / "empty-home")


@pytest.fixture
def tables(extract):
    return support.read_extract(extract)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
