import json
import subprocess
import sys

import duckdb
import pandas as pd

from orchestration.config import package
from orchestration.config.descriptions import gold_tables
from tests.support import query, releases


def test_every_published_table_and_column_has_a_comment(twice_published):
    tables = query(twice_published, "select schema_name, table_name, comment from duckdb_tables()")
    assert set(tables.table_name) == set(gold_tables())
    assert set(tables.schema_name) == {"gold"}
    columns = query(twice_published, "select comment from duckdb_columns() where schema_name = 'gold'")
    assert (pd.concat([tables.comment, columns.comment]).fillna("").str.len() > 5).all()


def test_the_database_is_a_copy_of_the_parquet_files(twice_published):
    for name in gold_tables():
        file = twice_published / f"current/{name}.parquet"
        pd.testing.assert_frame_equal(query(twice_published, f"from {name}"), duckdb.read_parquet(str(file)).df())


def test_columns_keep_their_types_from_the_first_release_on(twice_published):
    for name in gold_tables():
        first, second = (
            duckdb.read_parquet(str(twice_published / f"releases/{r}/{name}.parquet"))
            for r in releases(twice_published)
        )
        assert (first.columns, first.types) == (second.columns, second.types), name


def test_the_manifest_accounts_for_every_file(published, extract):
    folder = published / "current"
    manifest = json.loads((folder / "manifest.json").read_text())
    files = {
        path.relative_to(folder).as_posix(): package.file_hash(path)
        for path in folder.rglob("*.*")
        if path.is_file() and path.name != "manifest.json"
    }
    assert manifest["checksums"] == files
    assert manifest["extract"]["hashes"]["trans.asc"] == package.file_hash(extract / "trans.asc")
    assert manifest["extract"]["as_of_date"] == "1997-12-31"
    assert manifest["settings"]["model"]["max_k"] == 6
    assert "scikit-learn" in manifest["libraries"]


def test_the_pickles_load_without_this_package(published):
    script = (
        "import sys, joblib; sys.modules['ml'] = sys.modules['orchestration'] = None;"
        "print(*(type(joblib.load(path)).__name__ for path in sys.argv[1:]))"
    )
    pickles = sorted(published.glob("current/models/*.joblib"))
    loaded = subprocess.check_output([sys.executable, "-c", script, *pickles], text=True)
    assert loaded.split() == ["KMeans", "GaussianMixture", "IsolationForest", "PCA", "Pipeline"]


def test_a_cut_knows_no_loan_status_and_nothing_after_its_date(published, twice_published):
    assert set(query(published, "from account_context").loan_status.dropna()) == {"unknown"}
    assert "running" in set(query(twice_published, "from account_context").loan_status)
    assert (
        str(query(published, "select max(last_transaction_date) from account_context").iat[0, 0].date()) == "1997-12-31"
    )


def test_a_plain_connection_finds_the_tables_without_their_schema(published):
    with duckdb.connect(published / "warehouse.duckdb", read_only=True) as db:
        for name in gold_tables():
            assert db.sql(f"from {name}").fetchall() == db.sql(f"from gold.{name}").fetchall()
