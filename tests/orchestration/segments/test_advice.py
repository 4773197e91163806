"""When the active model no longer describes the accounts, the run says so and advises a promotion."""

import pytest

from orchestration.config.features import with_labels
from tests.support import berka, failed_checks, new_home, query, write_extract

pytestmark = pytest.mark.slow


def advice(home):
    (row,) = query(home, "from release_info").itertuples()
    assert with_labels(row.promotion_advice) in " ".join(berka("status", home=home).ok().split())
    return row.promotion_advised, row.promotion_advice


def test_a_model_that_holds_is_kept(twice_published):
    advised, text = advice(twice_published)
    assert not advised
    assert text.startswith("Keep the active model")


def test_drift_advises_a_promotion_and_the_promotion_ends_the_advice(later_home, tables, tmp_path):
    for column in ("amount", "balance"):
        tables["trans"][column] = (1.5 * tables["trans"][column].astype(float)).map("{:.2f}".format)
    berka("run", write_extract(tables, tmp_path / "richer"), home=later_home).ok()
    advised, text = advice(later_home)
    assert advised
    assert "average_balance" in text
    assert "feature_drift.features_are_steady" in failed_checks(later_home, "WARN")
    berka("promote", home=later_home).ok()
    assert not advice(later_home)[0]


def test_an_emptied_segment_keeps_its_row_and_is_named(later_home, tables, tmp_path):
    smallest = query(later_home, "from segment_profiles order by population_size").iloc[0]
    gone = query(later_home, f"from customer_segments where segment_id = {smallest.segment_id}").account_id.astype(str)
    tables["card"] = tables["card"][~tables["card"].disp_id.isin(gone)]
    kept = {name: t[~t.account_id.isin(gone)] if "account_id" in t else t for name, t in tables.items()}
    outcome = berka("run", write_extract(kept, tmp_path / "fewer"), "--accept-changes", home=later_home)
    outcome.ok()
    assert f"less in {smallest.segment_name}" in outcome.err
    row = query(later_home, f"from segment_profiles where segment_id = {smallest.segment_id}").iloc[0]
    assert (row.segment_name, row.population_size) == (smallest.segment_name, 0)
    assert advice(later_home)[0]
    assert f"“{smallest.segment_name}” has nearly emptied" in advice(later_home)[1]


def test_a_name_that_no_longer_fits_stays_and_is_flagged(later_home, extract):
    berka("run", extract, home=new_home(later_home, "codes.purpose.DUCHOD = 'other'")).ok()
    names = query(later_home, "from segment_profiles where not name_still_fits").segment_name
    assert "Pension-associated households" in set(names)
    assert "segment_profiles.names_still_fit" in failed_checks(later_home, "WARN")
    assert "“Pension-associated households” no longer fits" in advice(later_home)[1]
