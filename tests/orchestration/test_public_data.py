"""The whole public data set, against the figures in antonsoss/transaction-intelligence-customer-analytics.

Those come from a copy whose amounts are rounded, so they hold to about 1%.
"""

import pytest

from tests.support import berka, query

FLAGS = {
    "has_standing_order": 3758,
    "pays_household_expenses": 3443,
    "has_card": 892,
    "receives_pension": 740,
    "has_loan": 682,
    "pays_insurance": 533,
    "receives_salary_like_deposit": 429,
    "makes_leasing_payments": 341,
}


@pytest.mark.slow
def test_the_fetched_files_give_the_published_figures(tmp_path):
    fetched = berka("fetch", home=tmp_path)
    if "Could not download" in fetched.err:
        pytest.skip("the network does not allow downloading the public files")
    fetched.ok()
    (tmp_path / "berka.toml").write_text("model.segment_dormant = true")  # That analysis segments every account.
    berka("run", home=tmp_path).ok()
    assert query(tmp_path, "select accounts, transactions from release_info").iloc[0].tolist() == [4500, 1_056_320]
    assert dict(query(tmp_path, "from customer_behavior_features")[list(FLAGS)].sum()) == pytest.approx(FLAGS, rel=0.01)
    variance = query(tmp_path, "from pca_variance order by component limit 4").explained_variance_ratio
    assert variance.tolist() == pytest.approx([0.3314, 0.3026, 0.1326, 0.0955], rel=0.02)
    silhouettes = query(tmp_path, "from clustering_evaluation where algorithm = 'K-means' order by k").silhouette
    assert silhouettes.tolist() == pytest.approx([0.2347, 0.2619, 0.2912, 0.3045, 0.2644, 0.2706, 0.2612], rel=0.02)
    sizes = query(tmp_path, "from segment_profiles order by population_size desc").population_size
    assert sizes.tolist() == pytest.approx([1519, 1305, 838, 587, 251], rel=0.02)
