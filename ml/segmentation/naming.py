"""Gives segments names from a catalogue of rules, and only where a rule's conditions hold."""

import operator
from collections.abc import Callable, Mapping

import pandas as pd

from ml.settings import Condition, NameRule

COMPARE: dict[str, Callable] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def match_rules(
    segments: pd.DataFrame, portfolio: pd.Series, catalogue: Mapping[str, NameRule], inherited: Mapping[int, str]
) -> dict[int, str]:
    """The key of the rule that names each segment, for those that one does. Rows of `segments` are statistics."""
    rules = {key: rule for key, rule in catalogue.items() if rule.enabled}
    named = {
        segment: key
        for segment, key in inherited.items()
        if segment in segments.index and key in rules and fits(rules[key], segments.loc[segment], portfolio)
    }
    tried: set[str] = set()
    for key, rule in rules.items():
        # Names that later rules will keep do not thin the field, or asking again could give another answer.
        values = segments[rule.statistic].drop([s for s, name in named.items() if name in tried]).dropna()
        tried.add(key)
        if key in named.values() or values.empty:
            continue
        segment = int(values.idxmax() if rule.goes_to == "highest" else values.idxmin())
        if segment not in named and fits(rule, segments.loc[segment], portfolio):
            named[segment] = key
    return named


def fits(rule: NameRule, segment: pd.Series, portfolio: pd.Series) -> bool:
    return all(_holds(condition, segment, portfolio) for condition in rule.only_if)


def _holds(condition: Condition, segment: pd.Series, portfolio: pd.Series) -> bool:
    value, usual = segment[condition.statistic], portfolio[condition.statistic]
    if condition.times_portfolio is None:
        return bool(COMPARE[condition.is_](value, condition.value))
    # Zero is twice zero, but a segment without pensions in a bank without pensions is not the pension segment.
    return bool(COMPARE[condition.is_](value, condition.times_portfolio * usual) and (value or usual))
