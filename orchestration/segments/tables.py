"""The gold tables that describe accounts and segments."""

import pandas as pd

from ml.segmentation import profiles
from ml.segmentation.naming import fits, naming_statistics
from ml.segmentation.rule_texts import Wording, rule_table
from ml.segmentation.rules import find_rules
from orchestration.config import features
from orchestration.config.settings import Settings
from orchestration.home.releases.models import NamedModel
from orchestration.segments import prose
from orchestration.segments.reasons import segment_reasons


def assignments(named: NamedModel, frame: pd.DataFrame, reasons: pd.Series) -> pd.DataFrame:
    """One row per row of `frame`; those with a reason keep their row, without a segment."""
    usable = frame[reasons.isna()]
    assigned = named.model.assign(usable)
    assigned["segment_reason"] = segment_reasons(named.model, usable, assigned.segment_id)
    table = assigned.astype({"segment_id": "Int64", "runner_up_segment_id": "Int64"}).reindex(frame.index)
    table.insert(1, "segment_name", names_of(table.segment_id, named.names))
    table.insert(2, "clustering_algorithm", "Groups" if named.definition["method"] == "groups" else "K-means")
    table.insert(3, "number_of_segments", len(named.names))
    table.insert(6, "model_id", named.model.model_id)
    table.insert(len(table.columns) - 1, "unsegmented_reason", reasons)
    return table


def names_of(segments: pd.Series, names: dict[int, str]) -> pd.Series:
    return segments.map(pd.Series(names, dtype="str")).astype("str")


def profiled_features(named: NamedModel) -> list[str]:
    return list(dict.fromkeys([*named.model.features, *features.MODEL_FEATURES, *features.EXTRA_FEATURES]))


def wording(accounts: pd.DataFrame) -> Wording:
    shares = [name for name, feature in features.catalogue().items() if feature.unit == "share"]
    return Wording(features.labels(), shares, list(accounts.select_dtypes(bool)))


def segment_rules(named: NamedModel, usable: pd.DataFrame, segments: pd.Series, seed: int) -> pd.DataFrame:
    rules = find_rules(usable[named.model.features], segments, sorted(named.names), seed)
    table = rule_table(rules, wording(usable)).rename_axis("segment_id").reset_index()
    table.insert(1, "segment_name", names_of(table.segment_id, named.names))
    return table


def profile_table(
    named: NamedModel, usable: pd.DataFrame, segments: pd.Series, standing: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    medians = profiled_features(named)
    statistics = profiles.statistics(usable, segments, medians, features.flags())
    for share, column in (("balance_share", "latest_balance"), ("inflow_share", "total_inflow")):
        statistics[share] = usable[column].groupby(segments).sum() / usable[column].sum()
    portfolio = profiles.portfolio(usable, medians, features.flags())
    centres = profiles.confirmed(named.model.centres, statistics, portfolio)
    table = profiles.describe(statistics, centres, named.names, standing).set_index("segment_id")
    now, overall = naming_statistics(usable, segments, settings.names)
    rules = {segment: settings.names[key] for segment, key in named.name_keys.items()}
    table["name_still_fits"] = [
        s in now.index and (s not in rules or fits(rules[s], now.loc[s], overall)) for s in table.index
    ]
    texts = [prose.describe(row, portfolio, rules.get(segment)) for segment, row in table.iterrows()]
    return table.join(pd.DataFrame(texts, index=table.index)).reset_index()
