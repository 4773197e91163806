"""The checks between layers fail when the pipeline itself loses or invents something."""

import dataclasses
import shutil

import pytest

from orchestration.config import package
from orchestration.extracts import load
from tests.support import TABLES, berka, current, failed_checks

pytestmark = pytest.mark.slow
SILVER = ["accounts", "cards", "clients", "dispositions", "districts", "loans", "standing_orders", "transactions"]


@pytest.fixture
def spoil(tmp_path, monkeypatch):
    """Wraps a model, in a copy of the dbt project, in a faulty query."""
    copy = shutil.copytree(package.DBT_PROJECT, tmp_path / "dbt_project")
    monkeypatch.setattr(package, "DBT_PROJECT", copy)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def wrap(model, faulty):
        (file,) = copy.glob(f"models/**/{model}.sql")
        file.write_text(f"with good as ({file.read_text()}) {faulty}")

    return wrap


def test_rows_lost_between_file_and_bronze(extract, empty_home, monkeypatch):
    copy = load._copy
    monkeypatch.setattr(load, "_copy", lambda *arguments: [dataclasses.replace(*copy(*arguments), row_count=7)])
    assert "rows reached bronze, but the file has 7" in berka("run", extract, home=empty_home).failed()
    assert failed_checks(empty_home) == {f"{table}.{table}_has_every_row_of_file" for table in TABLES}
    assert current(empty_home) is None


def test_rows_lost_between_bronze_and_silver(extract, empty_home, spoil):
    for model in SILVER:
        spoil("entries" if model == "transactions" else model, "from good where source_row != 2")
    assert "299 rows reached silver, but bronze has 300" in berka("run", extract, home=empty_home).failed()
    assert failed_checks(empty_home) >= {f"{model}.{model}_have_every_row" for model in SILVER}
    assert current(empty_home) is None


def test_accounts_and_money_lost_or_invented_in_gold(extract, empty_home, spoil):
    models = ["customer_behavior_features", "account_context"]
    wrong_id = "case account_id when 1 then null when 2 then 3 else account_id end"
    for model in models:
        spoil(
            model,
            f"select * replace ({wrong_id} as account_id) from good where account_id != 9",
        )
    message = berka("run", extract, home=empty_home).failed()
    for cause in (
        "repeated values of account_id",
        "missing values of account_id",
        "in silver that is missing here",
        "is the total inflow in gold",
    ):
        assert cause in message
    checks = {
        f"{m}.{name}"
        for m in models
        for name in (f"unique_{m}_account_id", f"not_null_{m}_account_id", f"{m}_has_every_account")
    }
    assert failed_checks(empty_home) == checks | {"customer_behavior_features.features_hold_all_money"}
    assert current(empty_home) is None


def test_a_feature_that_divides_by_zero(extract, empty_home, spoil):
    spoil(
        "customer_behavior_features",
        "select * replace (total_inflow / total_outflow as inflow_to_outflow_ratio) from good",
    )
    assert "infinite values of inflow_to_outflow_ratio" in berka("run", extract, home=empty_home).failed()
    assert failed_checks(empty_home) == {"accounts.model_inputs_are_finite"}
    assert current(empty_home) is None
