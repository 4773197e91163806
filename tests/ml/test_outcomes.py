"""Comparing segments on outcomes: planted effects show, and shuffled ones do not."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ml.monitoring.outcomes import compare_medians, compare_rates, explained, stands_out

SEGMENTS = pd.Series(np.repeat(range(5), [40, 160, 300, 500, 1000]))
RNG = np.random.default_rng(0)
PLANTED = {
    compare_rates: pd.Series(RNG.random(2000) < np.where(SEGMENTS == 1, 0.3, 0.05)).astype(float),
    compare_medians: pd.Series(RNG.lognormal(np.where(SEGMENTS == 1, 1.5, 0))),
}


@pytest.mark.parametrize(("compare", "truth"), [(compare_rates, 0.3), (compare_medians, np.exp(1.5))])
def test_a_planted_effect_stands_out_and_lies_in_its_interval(compare, truth):
    table = compare(PLANTED[compare], SEGMENTS)
    assert stands_out(table)[1]
    assert table.portfolio_value[1] < table.low[1] < truth < table.high[1]
    assert explained(PLANTED[compare], SEGMENTS) > 0.05


@pytest.mark.parametrize("compare", PLANTED)
def test_shuffled_outcomes_show_nothing_beyond_the_error_rate(compare):
    rng = np.random.default_rng(1)
    shuffles = [pd.Series(rng.permutation(PLANTED[compare])) for _ in range(200)]
    tables = [compare(values, SEGMENTS) for values in shuffles]
    rows = pd.concat(tables)
    assert (~rows.portfolio_value.between(rows.low, rows.high)).mean() <= 0.05
    assert np.mean([stands_out(table).any() for table in tables]) <= 0.05
    assert np.mean([explained(values, SEGMENTS) for values in shuffles[:50]]) < 0.002


def test_intervals_and_p_values_are_scipys():
    happened, values, inside = PLANTED[compare_rates], PLANTED[compare_medians], SEGMENTS == 2
    rate, median = compare_rates(happened, SEGMENTS).loc[2], compare_medians(values, SEGMENTS).loc[2]
    assert (rate.low, rate.high) == pytest.approx(stats.binomtest(int(rate.events), 300).proportion_ci())
    assert (median.low, median.high) == stats.quantile_test(values[inside]).confidence_interval()
    assert median.p_value == pytest.approx(stats.mannwhitneyu(values[inside], values[~inside]).pvalue, rel=0.01)
