"""The gold tables that describe accounts and segments."""

import pandas as pd

from ml.segmentation import profiles
from ml.segmentation.naming import fits, naming_statistics
from orchestration.config import features
from orchestration.config.settings import Settings
from orchestration.home.releases.models import NamedModel
from orchestration.segments import prose


def assignments(named: NamedModel, frame: pd.DataFrame, reasons: pd.Series) -> pd.DataFrame:
    """One row per row of `frame`; those with a reason keep their row, without a segment."""
    assigned = named.model.assign(frame[reasons.isna()]).astype(
        {"segment_id": "Int64", "runner_up_segment_id": "Int64"}
    )
    table = assigned.reindex(frame.index)
    table.insert(1, "segment_name", names_of(table.segment_id, named.names))
    table.insert(2, "clustering_algorithm", "Groups" if named.definition["method"] == "groups" else "K-means")
    table.insert(3, "number_of_segments", len(named.names))
    table.insert(6, "model_id", named.model.model_id)
    return table.assign(unsegmented_reason=reasons)


def names_of(segments: pd.Series, names: dict[int, str]) -> pd.Series:
    return segments.map(pd.Series(names, dtype="str")).astype("str")


def profiled_features(named: NamedModel) -> list[str]:
    return list(dict.fromkeys([*named.model.features, *features.MODEL_FEATURES, *features.EXTRA_FEATURES]))


def profile_table(
    named: NamedModel, usable: pd.DataFrame, segments: pd.Series, standing: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    medians = profiled_features(named)
    statistics = profiles.statistics(usable, segments, medians, features.flags())
    for share, column in (("balance_share", "latest_balance"), ("inflow_share", "total_inflow")):
        statistics[share] = usable[column].groupby(segments).sum() / usable[column].sum()
    table = profiles.describe(statistics, named.model.centres, named.names, standing).set_index("segment_id")

    portfolio = profiles.portfolio(usable, medians, features.flags())
    now, overall = naming_statistics(usable, segments, settings.names)
    rules = {segment: settings.names[key] for segment, key in named.name_keys.items()}
    table["name_still_fits"] = [
        s in now.index and (s not in rules or fits(rules[s], now.loc[s], overall)) for s in table.index
    ]
    texts = [prose.describe(row, portfolio, rules.get(segment)) for segment, row in table.iterrows()]
    return table.join(pd.DataFrame(texts, index=table.index)).reset_index()
