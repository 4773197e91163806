"""berka deletes, renames and overwrites only what it made."""

import shutil

import pytest

from tests.support import berka, contents, current, query


def test_an_extract_in_the_work_folder_survives_its_own_run(empty_home):
    berka("generate", empty_home / "work/jan", "--accounts", 60).ok()
    before = contents(empty_home / "work/jan")
    assert "not made by berka" in berka("run", empty_home / "work/jan", home=empty_home).failed(2)
    assert contents(empty_home / "work/jan") == before


def test_prune_leaves_a_users_folders_files_and_links(home, tmp_path):
    (work,) = (home / "work").iterdir()
    mine = [home / "work/thesis/raw/data.csv", home / "work/notes.txt", work / "query.sql", tmp_path / "away/dbt/x"]
    for file in mine:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    (home / "work/link").symlink_to(tmp_path / "away")
    berka("prune", home=home).ok()
    assert [file.read_text() for file in mine] == ["mine"] * 4
    assert not list(home.glob("work/*/*.duckdb"))


def test_prune_touches_nothing_in_a_folder_that_was_never_a_home(tmp_path):
    for name in ("work/draft/text.md", "releases/1.0-beta/app.zip"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    assert "is not a home" in berka("prune", home=tmp_path).failed(2)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["warehouse.duckdb", "current/a.txt", "releases/.staging/a.txt", "dagster/repo.py"])
def test_a_folder_that_uses_one_of_the_homes_names_does_not_become_a_home(extract, tmp_path, name):
    file = tmp_path / "project" / name
    file.parent.mkdir(parents=True)
    file.write_text("mine")
    assert name.split("/")[0] in berka("run", extract, home=tmp_path / "project").failed(2)
    assert contents(tmp_path / "project") == {name: b"mine"}


def test_drafts_never_take_the_place_of_a_users_hidden_files(published, tmp_path):
    mine = [tmp_path / ".bank.part/notes.txt", tmp_path / ".out.csv.part"]
    mine[0].parent.mkdir()
    for file in mine:
        file.write_text("mine")
    berka("generate", tmp_path / "bank", "--accounts", 5).ok()
    features = published / "current/customer_behavior_features.parquet"
    berka("score", features, "-o", tmp_path / "out.csv", home=published).ok()
    assert [file.read_text() for file in mine] == ["mine"] * 2


def test_the_demo_does_not_take_a_users_demo_file_for_its_own(tmp_path):
    (tmp_path / "DEMO.txt").write_text("How to show our product")
    assert "needs a home of its own" in berka("demo", home=tmp_path).failed(2)
    assert contents(tmp_path) == {"DEMO.txt": b"How to show our product"}


@pytest.mark.parametrize(
    "target",
    [
        "home/current/customer_segments.parquet",
        "home/releases/0001-1997-12-31/models/training_features.parquet",
        "home/current/new.csv",
        "other-home/current/customer_segments.parquet",
        "home/extracts/jan/loan.csv",
        "home/extracts/jan/cards.parquet",
        "unknown-extract/loan.csv",
        "link-to-input.csv",
    ],
)
def test_no_output_replaces_or_joins_a_release_an_extract_or_the_input(home, extract, tmp_path, target):
    shutil.copytree(home, tmp_path / "other-home", symlinks=True)
    for folder in (home / "extracts/jan", tmp_path / "unknown-extract"):
        (shutil.copytree(extract, folder) / "loan.asc").rename(folder / "loan.csv")
    query(home, "from customer_behavior_features").to_csv(tmp_path / "in.csv", index=False)
    (tmp_path / "link-to-input.csv").symlink_to("in.csv")
    before = contents(tmp_path)
    assert "Name another" in berka("score", tmp_path / "in.csv", "-o", tmp_path / target, home=home).failed(2)
    assert contents(tmp_path) == before


def test_the_other_commands_write_nothing_into_a_release_either(home, extract):
    before, table = contents(home / "releases"), home / "current/customer_behavior_features.parquet"
    for command in (
        ["features", extract, "-o", table],
        ["assess", table, "--report", home / "current/report.html"],
        ["generate", home / "current/bank", "--accounts", 5],
    ):
        assert f"release {current(home)}" in berka("--home", home, *command).failed(2)
    assert contents(home / "releases") == before


def test_a_work_folder_that_is_in_use_keeps_its_permissions(tmp_path):
    (tmp_path / "work/thesis").mkdir(parents=True)
    (tmp_path / "work").chmod(0o775)
    berka("run", home=tmp_path).ok()
    assert (tmp_path / "work").stat().st_mode & 0o777 == 0o775
