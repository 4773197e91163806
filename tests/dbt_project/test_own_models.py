"""A user's dbt models and tests in the home's dbt/ folder."""

import json
import urllib.request

import dagster as dg
import pandas as pd
import pytest

from orchestration.definitions import build_definitions
from tests.support import (
    BERKA,
    SCORABLE,
    add_own_feature,
    background,
    berka,
    berka_process,
    current,
    failed_checks,
    free_port,
    is_listening,
    materialise,
    new_home,
    query,
    wait_until,
)

pytestmark = pytest.mark.slow
FEATURES = "model.features = ['weekend_share', 'average_balance', 'cash_withdrawal_share']"


def test_an_own_table_is_published_and_its_column_is_clustered_on_promoted_and_scored(later_home, extract, tmp_path):
    home = add_own_feature(later_home)
    graph = build_definitions(home).resolve_asset_graph()
    assert dg.AssetKey(["gold", "weekend_use"]) in graph.get(dg.AssetKey("accounts")).parent_keys
    berka("run", extract, home=home).ok()
    comments = query(
        home, "select comment from duckdb_columns() where schema_name = 'gold' and table_name = 'weekend_use'"
    )
    assert comments.comment.tolist()[1].startswith("The share")

    berka("prune", home=home).ok()
    berka("promote", home=new_home(home, FEATURES)).ok()
    assert query(home, "from feature_diagnostics").feature[0] == "weekend_share"
    assert "weekend_share" in berka("explain", 1, home=home).ok()
    query(home, SCORABLE).to_parquet(tmp_path / "features.parquet")
    berka("score", tmp_path / "features.parquet", "-o", tmp_path / "s.csv", home=home).ok()
    published = query(home, "from customer_segments").segment_id.astype(float)
    pd.testing.assert_series_equal(pd.read_csv(tmp_path / "s.csv").segment_id.astype(float), published)
    assert "is neither" in berka("promote", home=new_home(home, "model.features = ['weekday_share']")).failed(2)


def test_an_own_test_blocks_and_a_model_outside_gold_stays_private(home, extract):
    before = current(home)
    (home / "dbt/models").mkdir(parents=True)
    (home / "dbt/tests").mkdir()
    (home / "dbt/models/payees.sql").write_text("select counterparty_account from {{ ref('standing_orders') }}")
    (home / "dbt/tests/no_payees.sql").write_text("from {{ ref('payees') }}, {{ ref('as_of') }}")
    assert "fails the test no_payees" in berka("run", extract, home=home).failed()
    assert failed_checks(home) == {"payees.no_payees"}
    assert current(home) == before
    (home / "dbt/tests/no_payees.sql").unlink()
    berka("run", extract, home=home).ok()
    assert not (home / "current/payees.parquet").exists()
    (home / "dbt/models/payees.sql").write_text("from {{ ref('nothing') }}")
    assert "models/payees.sql" in berka("run", extract, home=home).failed(2)


def test_tests_of_sources_and_of_ephemeral_models_block_too(home, extract):
    for name, text in {
        "models/owners.sql": "{{ config(materialized='ephemeral') }} select client_role from {{ ref('dispositions') }}",
        "models/owners.yml": "models: [{name: owners, columns: [{name: client_role, data_tests: [unique]}]}]",
        "tests/no_loans.sql": "from {{ source('extract', 'loan') }}",
    }.items():
        (home / "dbt" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / "dbt" / name).write_text(text)
    assert "fails the test no_loans" in berka("run", extract, home=home).failed()
    (home / "dbt/tests/no_loans.sql").unlink()
    assert "repeated values of client_role" in berka("run", extract, home=home).failed()


def test_berka_dbt_makes_and_serves_the_docs_and_what_it_builds_is_never_published(later_home):
    assert materialise(add_own_feature(later_home), "bank", job="build_features") == ""
    berka_process("dbt", "docs", "generate", home=later_home).ok()
    port = free_port()
    with background(BERKA, "--home", later_home, "dbt", "docs", "serve", "--port", port, "--no-browser"):
        wait_until(lambda: is_listening(port), "the docs")
        served = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"http://127.0.0.1:{port}/catalog.json"
        )
        assert "model.berka.transactions" in json.load(served)["nodes"]
    assert materialise(later_home, "bank", job="remodel") == ""
    assert "PASS=" in berka_process("dbt", "run", "--select", "weekend_use", home=later_home).ok()
    assert "extract_files" in materialise(later_home, "bank", job="remodel")
