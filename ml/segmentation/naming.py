"""Gives segments names from a catalogue of rules, and only where a rule's conditions hold."""

import operator
from collections.abc import Callable, Mapping

import pandas as pd

from ml.segmentation import profiles
from ml.settings import Condition, NameRule

COMPARE: dict[str, Callable] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def name_segments(
    training: pd.DataFrame,
    segments: pd.Series,
    centres: pd.DataFrame,
    rules: Mapping[str, NameRule],
    inherited: Mapping[int, str],
    labels: Mapping[str, str],
) -> tuple[dict[int, str], dict[int, str]]:
    """The key of each rule-given name, and every segment's name. From the training data, so that they stay put."""
    keys = match_rules(*naming_statistics(training, segments, rules), rules, inherited)
    columns = list(centres.columns)
    medians = profiles.statistics(training, segments, columns, []), profiles.portfolio(training, columns, [])
    described = profiles.descriptive_names(profiles.confirmed(centres, *medians), labels)
    return keys, described | {s: rules[key].name for s, key in keys.items()}


def naming_statistics(
    frame: pd.DataFrame, segments: pd.Series, rules: Mapping[str, NameRule]
) -> tuple[pd.DataFrame, pd.Series]:
    """What the rules ask about, for each segment and for all rows together."""
    wanted = {statistic for rule in rules.values() for statistic in rule.statistics}
    medians, rates = (
        sorted(name.removeprefix(kind) for name in wanted if name.startswith(kind)) for kind in ("median_", "rate_")
    )
    frame = frame.reindex(columns=list({*medians, *rates}))  # A model's training data lacks features added since.
    return profiles.statistics(frame, segments, medians, rates), profiles.portfolio(frame, medians, rates)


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
