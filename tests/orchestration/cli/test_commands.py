"""The commands that read a release or a table."""

import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from tests.support import SCORABLE, berka, current, query, write_extract
from tests.verdict_tables import TABLES


def test_sql_prints_tables_csv_and_json_from_any_release(twice_published):
    text = "select as_of_date, accounts, 1.50 as x, null as nothing from gold.release_info"
    assert berka("sql", text, home=twice_published).ok().splitlines()[-1].split() == [
        "1998-12-31",
        "300",
        "1.50",
        "NULL",
    ]
    assert json.loads(berka("sql", text, "--format", "json", home=twice_published).ok()) == [
        {"as_of_date": "1998-12-31", "accounts": 300, "x": 1.5, "nothing": None}
    ]
    earlier = berka("sql", "from release_info", "--format", "csv", "--release", "1", home=twice_published)
    assert pd.read_csv(io.StringIO(earlier.ok())).as_of_date[0] == "1997-12-31"
    assert "synthetic" in earlier.err


@pytest.mark.parametrize(
    "text",
    [
        "show tables",
        "describe segment_profiles",
        "pivot segment_history on as_of_date using count(*) group by segment_id",
    ],
)
def test_sql_allows_every_kind_of_reading(published, text):
    assert "segment_" in berka("sql", text, home=published).ok()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("drop view customer_segments", "read-only"),
        ("copy (select 1) to 'x.csv'", "read-only"),
        ("create table t as select 1; from t", "read-only"),
        ("", "one SELECT"),
        ("from customer_segment", "customer_segments"),
    ],
)
def test_sql_refuses_to_write_and_explains_a_mistake(published, text, said):
    assert said in berka("sql", text, home=published).failed(2)


def test_text_in_csv_is_not_a_formula_but_numbers_keep_their_sign(published):
    out = berka("sql", "select '=1+1' as \"@a\", '-x' as b, -1 as c", "--format", "csv", home=published).ok()
    assert out.split() == ["'@a,b,c", "'=1+1,'-x,-1"]


def test_explain_sets_an_account_beside_its_segment_with_signals_and_history(twice_published):
    row = query(
        twice_published, "from customer_segments natural join account_context where opened_date < '1996-01-01'"
    ).iloc[0]
    text = berka("explain", row.account_id, home=twice_published).ok()
    for part in (
        row.segment_name,
        f"runner-up, segment {row.runner_up_segment_id}",
        "average_inflow",
        "of 4",
        "1997-12-31",
        "SYNTHETIC",
    ):
        assert part in text
    young = query(twice_published, "from customer_segments where segment_id is null").iloc[0]
    assert young.unsegmented_reason in berka("explain", young.account_id, home=twice_published).ok()
    assert "no account 99999" in berka("explain", 99999, home=twice_published).failed(2)


def test_status_shows_releases_model_verdict_drift_and_last_failure(twice_published):
    text = berka("status", home=twice_published).ok()
    info = query(twice_published, "from release_info, segmentation_verdict").iloc[0]
    for part in (
        current(twice_published),
        "0001-1997-12-31",
        info.model_id,
        info.explanation,
        "Drift: none",
        "Last failure: none",
    ):
        assert part in text


@pytest.mark.parametrize(
    "command", [["sql", "select 1"], ["explain", "1"], ["promote"], ["rollback"], ["score", "a.csv", "-o", "b.csv"]]
)
def test_a_command_that_needs_a_release_says_so_and_creates_nothing(command, tmp_path):
    assert "Nothing is published" in berka(*command, home=tmp_path / "typo").failed(2)
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "nowhere"], "no folder or zip nowhere"),
        (["run", ".", "--as-of", "31.12.1998"], "YYYY-MM-DD"),
        (["features", ".", "-o", "f.xlsx"], ".csv or .parquet"),
    ],
)
def test_bad_usage_exits_2_with_a_sentence(arguments, said):
    assert said in berka(*arguments).failed(2)


def test_score_gives_the_published_segments_and_flags(twice_published, tmp_path):
    features = query(twice_published, SCORABLE).sample(frac=1, random_state=0)
    features.rename(columns=str.upper).to_csv(tmp_path / "in.csv", sep=";", decimal=",")
    berka("score", tmp_path / "in.csv", "-o", tmp_path / "out.parquet", home=twice_published).ok()
    scored = pd.read_parquet(tmp_path / "out.parquet")
    assert scored.account_id.tolist() == features.account_id.tolist()
    for name in ("customer_segments", "behavioral_outliers"):
        expected = pd.read_parquet(twice_published / f"current/{name}.parquet").drop(
            columns=["is_dormant", "account_status", "natural_group_id"], errors="ignore"
        )
        actual = scored.set_index("account_id").loc[expected.account_id].reset_index()[expected.columns]
        pd.testing.assert_frame_equal(actual.astype(expected.dtypes), expected)


def test_score_says_if_it_cannot_tell_which_accounts_are_closed(published, tmp_path):
    features, said = query(published, "from customer_behavior_features"), []
    for table in (features, features.drop(columns="has_closed")):
        table.to_csv(tmp_path / "in.csv", index=False)
        scored = berka("score", tmp_path / "in.csv", "-o", tmp_path / "out.csv", home=published)
        scored.ok()
        said.append("no column has_closed, so" in scored.err)
    assert said == [False, True]


def test_score_names_a_missing_column_and_an_infinite_value(published, tmp_path):
    features = query(published, "from customer_behavior_features")
    for table, said in (
        (features.drop(columns="average_inflow"), "no column average_inflow"),
        (features.assign(average_balance="inf"), "row 2, column average_balance"),
    ):
        table.to_csv(tmp_path / "in.csv", index=False)
        assert said in berka("score", tmp_path / "in.csv", "-o", tmp_path / "out.csv", home=published).failed()
    assert not (tmp_path / "out.csv").exists()


def test_assess_prints_one_json_object_and_loads_neither_dagster_nor_dbt(tmp_path):
    TABLES["partly_distinct"][0].assign(who=range(900), town="Brno").to_excel(tmp_path / "t.xlsx", index=False)
    script = (
        "import sys; sys.modules['dagster'] = sys.modules['dbt'] = None; from orchestration.cli.app import main; main()"
    )
    command = [sys.executable, "-c", script, "assess", "t.xlsx", "--k", "4", "--json", "--report", "r.html"]
    found = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert (found["verdict"], found["distinct_groups"], found["selected_k"]) == ("partly_distinct", 2, 4)
    assert found["columns_left_out"] == {"who": "an id", "town": "text"}
    assert len(found["segments"]) == 4
    assert "valley" in {boundary["boundary_kind"] for boundary in found["boundaries"]}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["r.html", "t.xlsx"]


def test_assess_takes_the_columns_it_is_given(tmp_path):
    TABLES["continuum"][0].head(100).to_csv(tmp_path / "t.csv")
    assert "Columns used: x2, x0." in berka("assess", tmp_path / "t.csv", "--columns", "x2,x0").ok()
    assert "no column 'y'" in berka("assess", tmp_path / "t.csv", "--columns", "y").failed(2)


def test_reading_commands_import_no_heavy_library(published):
    heavy = ["dagster", "sklearn", "pandas", "numpy", "pyarrow"]
    script = f"import sys; sys.modules.update(dict.fromkeys({heavy})); from orchestration.cli.app import main; main()"
    for command in (["--help"], ["status"], ["sql", "from segment_profiles"], ["explain", "1"]):
        assert (
            subprocess.run(
                [sys.executable, "-c", script, "--home", published, *command], capture_output=True
            ).returncode
            == 0
        )


def test_the_demo_keeps_to_its_own_home(published, tables, tmp_path):
    assert "needs a home of its own" in berka("demo", home=published).failed(2)
    (tmp_path / "DEMO.txt").touch()
    assert "the demo's home" in berka(
        "run", write_extract(tables, tmp_path / "real", synthetic=False), home=tmp_path
    ).failed(2)
