"""A release's model as one SQL query, for a bank's own warehouse."""

from collections.abc import Collection, Mapping
from functools import reduce
from operator import add
from typing import Any

import sqlglot
from sklearn.pipeline import Pipeline
from sqlglot import exp
from sqlglot.dialects import DuckDB

from ml.segmentation.model import Model
from ml.segmentation.preprocessing import LIMIT, NO_WEIGHT
from orchestration.config.settings import ModelSettings
from orchestration.segments.accounts import exclusions

TABLE = "customer_behavior_features"


def scoring_query(model: Model, settings: ModelSettings, columns: Mapping[str, Any]) -> exp.Select:
    """Every account with its nearest centre's segment, or NULL. `columns` has the feature table's types."""
    scaled = _scaled(model.preprocessing, [name for name, kind in columns.items() if kind == "bool"])
    left_out = [
        *exclusions({name: _column(name) for name in columns}, settings).values(),
        *(_column(name).is_(exp.null()) for name in model.features),
    ]
    accounts = sqlglot.select("account_id", *(value.as_(f"x{j}") for j, value in scaled.items()))
    squares = (exp.func("power", exp.column(f"x{j}") - exp.column(f"c{j}"), exp.convert(2)) for j in scaled)
    distances = sqlglot.select("account_id", "segment_id", reduce(add, squares).as_("distance"))
    rank = "row_number() over (partition by account_id order by distance, segment_id) as nearness"
    return (
        sqlglot.select("features.account_id", "ranked.segment_id")
        .from_(f"{TABLE} as features")
        .join("ranked", on="features.account_id = ranked.account_id and ranked.nearness = 1", join_type="left")
        .with_("scaled", accounts.from_(TABLE).where(exp.not_(exp.or_(*left_out))))
        .with_("centres", _centres(model, list(scaled)))
        .with_("distances", distances.from_("scaled").join("centres", join_type="cross"))
        .with_("ranked", sqlglot.select("account_id", "segment_id", rank).from_("distances"))
    )


def _scaled(pipeline: Pipeline, flags: Collection[str]) -> dict[int, exp.Expr]:
    """`ml.segmentation.preprocessing.scale`, for each feature that carries weight."""
    scaler = pipeline[-1]
    scaled: dict[int, exp.Expr] = {}
    for j, name in enumerate(pipeline.feature_names_in_):
        if scaler.scale_[j] != NO_WEIGHT:
            # PostgreSQL turns a boolean into no other number than an integer.
            value = _double(exp.cast(_column(name), "int") if name in flags else _column(name))
            value = _yeo_johnson(value, float(pipeline[0].lambdas_[j])) if len(pipeline) > 1 else value
            standardised = (value - float(scaler.mean_[j])) / float(scaler.scale_[j])
            scaled[j] = exp.func("least", exp.func("greatest", standardised, exp.convert(-LIMIT)), exp.convert(LIMIT))
    return scaled


def _yeo_johnson(value: exp.Expr, exponent: float) -> exp.Expr:
    return exp.case().when(value >= 0, _box_cox(1 + value, exponent)).else_(-_box_cox(1 - value, 2 - exponent))


def _box_cox(value: exp.Expr, exponent: float) -> exp.Expr:
    # So near zero the logarithm is the more exact, because the subtraction would cancel.
    if abs(exponent) < 1e-10:
        return exp.func("ln", value)
    return (exp.func("power", value, exp.convert(exponent)) - 1) / exponent


def _centres(model: Model, positions: list[int]) -> exp.Expr:
    """One SELECT per centre, since not every warehouse has VALUES."""
    rows = [
        sqlglot.select(
            exp.cast(exp.convert(segment), "bigint").as_("segment_id"),
            *(_double(exp.convert(centre[j])).as_(f"c{j}") for j in positions),
        )
        for segment, centre in zip(model.segment_ids.tolist(), model.kmeans.cluster_centers_.tolist(), strict=True)
    ]
    return exp.union(*rows, distinct=False, copy=False)


def _double(value: exp.Expr) -> exp.Expr:
    return exp.cast(value, "double")


def _column(name: str) -> exp.Column:
    """Quoted only if it must be, because quotes make Snowflake mind the case. DuckDB has PostgreSQL's keywords."""
    return exp.column(name, quoted=(name != name.lower() or name in DuckDB.Generator.RESERVED_KEYWORDS) or None)
