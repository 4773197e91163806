"""A rule as SQL, and the same in words."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sqlglot import exp

from ml.segmentation.rules import Range, Rule


@dataclass(frozen=True)
class Wording:
    """What is special about some columns. Any other is a number, under its own name."""

    labels: Mapping[str, str] = field(default_factory=dict)
    shares: Collection[str] = ()
    flags: Collection[str] = ()
    categories: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For each indicator, its column and value."""


def rule_table(rules: Mapping[int, Rule], wording: Wording) -> pd.DataFrame:
    rows = [(*_texts(rule, wording), rule.precision, rule.recall, rule.held_out_rows) for rule in rules.values()]
    return pd.DataFrame(rows, list(rules), ["rule_sql", "rule_text", "precision", "recall", "held_out_rows"])


def _texts(rule: Rule, wording: Wording) -> tuple[str, str]:
    if not rule.leaves:
        return "FALSE", "No short rule finds it."
    leaves = [[test for column in leaf.items() for test in _tests(*column, wording)] for leaf in rule.leaves]
    if not leaves[0]:
        return "TRUE", "All."
    common = [test for test in leaves[0] if all(test in leaf for leaf in leaves)]
    ways = [[test for test in leaf if test not in common] for leaf in leaves] if len(leaves) > 1 else []
    conditions, parts = [test for test, _ in common], [" and ".join(words for _, words in common)] if common else []
    if ways:  # In brackets, so that the rule can be joined to other conditions.
        conditions.append(exp.paren(exp.or_(*(exp.and_(*(test for test, _ in way)) for way in ways))))
        parts.append("either " + "; or ".join(" and ".join(words for _, words in way) for way in ways))
    text = ", and ".join(parts)
    return exp.and_(*conditions).sql("duckdb"), f"{text[0].upper()}{text[1:]}."


def _tests(name: str, bounds: Range, wording: Wording) -> Iterator[tuple[exp.Expr, str]]:
    column, label, is_set = exp.column(name), wording.labels.get(name, name), bounds.up_to >= 1
    if name in wording.categories:
        category, value = wording.categories[name]
        compare = exp.column(category).eq if is_set else exp.column(category).neq
        yield compare(value), f"{category} is {'' if is_set else 'not '}{value}"
    elif name in wording.flags:
        yield (column, label) if is_set else (exp.not_(column), f"no {label}")
    else:
        above, up_to = (_shown(limit, name, wording) for limit in bounds)
        if bounds.above > -math.inf:
            yield column > _literal(bounds.above), f"{label} over {above}"
        if bounds.up_to < math.inf:
            start = "" if bounds.above > -math.inf else f"{label} "
            yield column <= _literal(bounds.up_to), f"{start}{'' if up_to == '0%' else 'at most '}{up_to}"


def _literal(limit: float) -> exp.Expr:
    return exp.Literal.number(
        np.format_float_positional(limit, trim="-") if 1e-9 < abs(limit) < 1e15 else f"{limit:.15g}"
    )


def _shown(limit: float, name: str, wording: Wording) -> str:
    if name in wording.shares:
        return f"{100 * limit:.12g}%"
    may_be_a_year = name not in wording.labels and abs(limit) < 10_000
    return format(limit, ".15g" if may_be_a_year else ",.15g")
