"""Natural groups in a release, and segments that follow them."""

import numpy as np
import pandas as pd
import pytest

from tests import cases
from tests.databases import assert_exported_sql_is_exact
from tests.support import SCORABLE, berka, new_home, query

# The generated bank has groups in these.
FEATURES = 'model.features = ["cash_deposit_share", "average_balance"]\n'


def test_every_segmented_account_has_a_group_whose_row_counts_it(twice_published):
    accounts, groups = (query(twice_published, f"from {name}") for name in ("customer_segments", "natural_groups"))
    assert accounts.natural_group_id.isna().equals(accounts.segment_id.isna())
    assert accounts.natural_group_id.value_counts().to_dict() == dict(
        zip(groups.natural_group_id, groups.population_size, strict=True)
    )
    assert len(groups) == query(twice_published, "from segmentation_verdict").distinct_groups[0]


@pytest.mark.slow
def test_groups_become_segments_that_are_frozen_scored_and_keep_their_ids(empty_home, tmp_path):
    berka("generate", tmp_path / "bank", "--accounts", 900, "--seed", 3).ok()
    home = new_home(empty_home, FEATURES + "model.k = 6\nmodel.sample_size = 600\n")
    berka("run", tmp_path / "bank", "--as-of", "1998-06-30", home=home).ok()
    first = query(home, "from customer_segments").set_index("account_id").dropna(subset="segment_id")
    assert first.natural_group_id.nunique() > 1
    assert first.natural_group_id.notna().sum() > 600

    new_home(home, FEATURES + 'model.method = "groups"\nmodel.sample_size = 600\n')
    assert "method: kmeans -> groups" in berka("run", tmp_path / "bank", home=home).failed()
    berka("promote", home=home).ok()
    assert query(home, "from segmentation_verdict").verdict[0] == "distinct"
    model = query(home, "from release_info").model_id[0]
    berka("run", tmp_path / "bank", home=home).ok()
    now = query(home, "from customer_segments").set_index("account_id")
    assert set(now.model_id.dropna()) == {model}
    assert (now.natural_group_id.reindex(first.index) == first.natural_group_id).mean() > 0.9
    assert pd.crosstab(now.segment_id, now.natural_group_id).max(axis=1).sum() > 0.97 * now.segment_id.count()
    assert_exported_sql_is_exact(home)
    query(home, SCORABLE).to_parquet(tmp_path / "in.parquet")
    berka("score", tmp_path / "in.parquet", "-o", tmp_path / "out.csv", home=home).ok()
    assert pd.read_csv(tmp_path / "out.csv").segment_id.fillna(-1).tolist() == now.segment_id.fillna(-1).tolist()


def test_a_report_shows_the_shares_of_categories(tmp_path):
    cases.categories_that_agree(np.random.default_rng(0), 300).filter(like="c").astype(str).replace(
        r"^(\d)$", r"kind \1", regex=True
    ).to_csv(tmp_path / "in.csv", index=False)
    berka("assess", tmp_path / "in.csv", "--report", tmp_path / "report.html").ok()
    assert "<td>c0=kind 1</td>" in (tmp_path / "report.html").read_text()


def test_assess_writes_the_table_back_with_its_codes_as_they_were(tmp_path):
    rng = np.random.default_rng(0)
    rows = [f"{n:05},0{1000 + n},+420{n},{rng.normal(20 * (n % 2) - 5):.2f},{rng.integers(97)}" for n in range(200)]
    (tmp_path / "in.csv").write_text("\n".join(["id,zip,phone_no,spend,visits", *rows]))
    said = berka("assess", tmp_path / "in.csv", "-o", tmp_path / "out.csv", "--method", "groups", "--seed", 1).ok()
    assert "zip (a code)" in said
    written, given = (pd.read_csv(tmp_path / name, dtype=str) for name in ("out.csv", "in.csv"))
    pd.testing.assert_frame_equal(written[given.columns], given)
    assert written.natural_group_id.equals(written.segment_id)
    assert written.groupby(written.index % 2).segment_id.unique().map(tuple).sort_values().tolist() == [("0",), ("1",)]
    assert "is the input" in berka("assess", tmp_path / "in.csv", "-o", tmp_path / "in.csv").failed(2)


def test_assess_keeps_the_types_of_a_parquet_file_and_replaces_earlier_labels(tmp_path):
    given = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)), columns=["a", "b"])
    given = given.assign(customer_id=10**17 + given.index, since=pd.Timestamp("2020-01-01 12:00").as_unit("us"))
    given.assign(Segment_ID=9).to_parquet(tmp_path / "in.parquet")
    assert "Segment_ID is replaced" in berka("assess", tmp_path / "in.parquet", "-o", tmp_path / "out.parquet").err
    written = pd.read_parquet(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(written.drop(columns=["segment_id", "natural_group_id"]), given)
