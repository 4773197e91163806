"""What a bank acts on: outcomes, rules, reasons and the model as SQL."""

import json
import re

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

from ml.segmentation.fit import fit_segments
from orchestration.config.features import labels
from orchestration.config.settings import ModelSettings, Settings
from orchestration.segments.export import scoring_query
from tests.databases import assert_exported_sql_is_exact, postgres
from tests.support import berka, new_home, query, rule_matches, write_extract


def test_the_exported_sql_gives_every_account_its_published_segment(twice_published):
    assert {"dormant", "observed for under 3 months"} <= set(
        query(twice_published, "from customer_segments").unsegmented_reason
    )
    assert_exported_sql_is_exact(twice_published)


@pytest.mark.parametrize("transform", ["yeo-johnson", "none"])
def test_the_sql_handles_flags_constants_negative_and_absurd_values(transform):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"order": rng.normal(0, 50, 300), "My flag": rng.random(300) < 0.4, "same": 7})
    frame["count"] = rng.poisson(2, 300)
    settings = ModelSettings(k=4, max_k=4, transform=transform, kmeans_starts=2, gmm_starts=1)
    fit = fit_segments(frame, settings, np.zeros(300, dtype=int), with_mixtures=True)
    model = fit.freeze("id", np.array([9, 2, 4, 0]), frame, Settings().outliers, 0)
    frame.loc[:1, "order"], frame.loc[2, "same"] = [-1e12, 1e12], 8
    features = frame.assign(account_id=frame.index)
    text, expected = scoring_query(model, settings, features.dtypes.to_dict()), model.assign(frame).segment_id.tolist()
    with duckdb.connect() as db:
        found = db.register("customer_behavior_features", features).sql(text.sql("duckdb")).df()
    assert found.sort_values("account_id").segment_id.tolist() == expected
    with postgres() as (_, engine):
        features.to_sql("customer_behavior_features", engine, index=False)
        assert pd.read_sql(text.sql("postgres"), engine).sort_values("account_id").segment_id.tolist() == expected


def test_other_dialects_parse_and_an_unknown_one_is_refused(published):
    for dialect in ("snowflake", "bigquery"):
        query = sqlglot.parse_one(berka("export-sql", "--dialect", dialect, home=published).ok(), dialect)
        assert query.named_selects == ["account_id", "segment_id"]
    assert "bigquery" in berka("export-sql", "--dialect", "nosql", home=published).failed(2)


@pytest.mark.parametrize(("table", "id_"), [("segment_rules", "segment_id"), ("natural_groups", "natural_group_id")])
def test_every_segmented_account_meets_one_rule_and_mostly_its_own(twice_published, table, id_):
    assert rule_matches(twice_published, table, id_) > 0.85


def test_a_reason_quotes_the_accounts_own_values_on_the_right_side_of_the_median(published):
    accounts = query(published, "from customer_segments join customer_behavior_features using (account_id)")
    assert accounts.segment_reason.isna().equals(accounts.segment_id.isna())
    accounts, quoted = accounts.dropna(subset="segment_id").rename(columns=labels()), 0
    for _, account in accounts.iterrows():
        for side, label, text in re.findall(r"(high|low) (.+?) \((.+?)\)", account.segment_reason.lower()):
            value, is_share = float(text.strip("%").replace(",", "")), "%" in text
            assert value == pytest.approx(account[label] * (100 if is_share else 1), rel=0.006, abs=0.6 * is_share)
            assert (account[label] > accounts[label].median()) == (side == "high")
            quoted += 1
    assert quoted > 1.5 * len(accounts)


def test_explain_and_status_print_one_json_object(twice_published, tmp_path):
    row = query(twice_published, "from customer_segments where segment_id is not null").iloc[0]
    account = json.loads(berka("explain", row.account_id, "--json", home=twice_published).ok())
    assert [account[name] for name in ("segment_id", "segment_reason")] == [row.segment_id, row.segment_reason]
    assert account["history"][-1]["as_of_date"] == account["as_of_date"] == "1998-12-31"
    status = json.loads(berka("status", "--json", home=twice_published).ok())
    assert [release["state"] for release in status["releases"]] == ["earlier", "current"]
    assert (status["current"]["model_id"], status["last_failure"]) == (row.model_id, None)
    assert json.loads(berka("status", "--json", home=tmp_path).ok())["current"] is None


def test_the_features_of_a_year_ago_are_those_that_were_published_then(twice_published):
    """But for what rests on standing orders, which carry no date."""
    then = pd.read_parquet(twice_published / "releases/0001-1997-12-31/customer_behavior_features.parquet")
    then = then.drop(columns=then.filter(regex="median_|standing_order|^pays_|leasing|service_diversity").columns)
    looked_back = pd.read_parquet(twice_published / "current/accounts_a_year_ago.parquet")
    pd.testing.assert_frame_equal(looked_back[then.columns], then, check_exact=True)


def test_a_planted_effect_shows_and_nothing_later_places_an_account(twice_published, home, tables, tmp_path):
    outcomes = query(twice_published, "from segment_outcomes where outcome = 'took_loan' order by segment_id")
    first, target = query(home, "from customer_segments"), outcomes.segment_id[outcomes.accounts.idxmax()]
    chosen = first.account_id[first.segment_id == target].astype(str)
    loans = tables["loan"].sample(len(chosen), replace=True, random_state=0).assign(account_id=chosen.to_numpy())
    loans = loans.assign(loan_id=[str(90_000 + n) for n in range(len(loans))], date="981201", status="D")
    orders = tables["order"].head(len(chosen)).assign(account_id=chosen.to_numpy(), k_symbol="LEASING")
    tables["loan"] = pd.concat([tables["loan"], loans])
    tables["order"] = pd.concat([tables["order"], orders.assign(order_id=loans.loan_id.to_numpy())])
    berka("run", write_extract(tables, tmp_path / "later"), "--accept-changes", home=home).ok()

    planted = query(home, "from segment_outcomes where outcome = 'took_loan' order by segment_id")
    assert planted.accounts.equals(outcomes.accounts)
    assert "closed_account" not in set(query(home, "from segment_outcomes").outcome), "it has no closing dates"
    row = planted[planted.segment_id == target].iloc[0]
    assert row.stands_out
    assert row.low > 0.6 > 0.3 > outcomes.value.max()
    assert (row.value, row.lift) == pytest.approx((row.events / row.accounts, row.value / row.portfolio_value))
    assert "foretell more than five plain bands" in query(home, "from release_info").foresight[0]
    assert set(query(home, "from segment_outcomes where is_circular").outcome) >= {"bad_loan", "became_overdrawn"}


@pytest.mark.slow
def test_a_model_on_a_feature_that_has_no_past_says_that_it_foretells_nothing_measured(extract, tmp_path):
    home = new_home(tmp_path / "home", 'model.features = ["median_balance", "has_card", "average_inflow"]')
    assert "foretell is not measured" in berka("run", extract, home=home).ok()
    assert set(query(home, "from segment_outcomes").period) == {"today"}
    assert rule_matches(home, "segment_rules", "segment_id") > 0.9
    assert_exported_sql_is_exact(home)


@pytest.mark.slow
def test_a_bank_with_only_accounts_and_transactions_has_no_outcome_at_first_and_no_orders_later(tables, tmp_path):
    absent = [name for name in tables if name not in ("account", "trans")]
    home = new_home(
        tmp_path / "home", "".join(f"tables.{name}.absent = true\n" for name in absent) + "model.min_rows = 20"
    )
    folder = write_extract({name: tables[name] for name in ("account", "trans")}, tmp_path / "bank")
    berka("run", folder, "--as-of", "1993-12-31", home=home).ok()
    assert query(home, "from segment_outcomes").empty
    berka("run", folder, "--refit", "--accept-changes", home=home).ok()
    assert not query(home, "from accounts_a_year_ago").has_standing_order.any()
    assert "inflow_change" in set(query(home, "from segment_outcomes").outcome)
