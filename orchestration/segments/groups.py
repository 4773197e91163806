"""The natural groups of a release. Every run finds them afresh, and they inherit the ids of those that they match."""

from collections.abc import Iterator

import pandas as pd

from ml.evidence.gather import Sample
from ml.evidence.groups import Groups
from ml.evidence.natural import describe_groups, group_labels
from ml.monitoring.identity import inherit_ids
from orchestration.config import features
from orchestration.home.releases.models import NamedModel
from orchestration.segments.accounts import Accounts
from orchestration.segments.inputs import Baseline
from orchestration.segments.tables import profiled_features, wording


def natural_groups(
    groups: Groups, accounts: Accounts, baseline: Baseline, named: NamedModel, segment_names: pd.Series
) -> tuple[pd.Series, pd.DataFrame]:
    """Each usable account's group, and the table of the groups."""
    settings, usable, sample = accounts.settings, accounts.usable, Sample.of(named.model, accounts.sample)
    labels = group_labels(groups, sample, named.model.preprocessing, usable, settings.seed)
    ids = inherit_ids(
        labels, groups.count, _published(baseline), baseline.first_unused_group_id, settings.match_jaccard
    )
    assigned = pd.DataFrame({"natural_group_id": ids[labels], "segment_name": segment_names[usable.index]})
    statistics = profiled_features(named), features.flags()
    table = describe_groups(groups, sample, ids, usable, assigned, *statistics, wording(usable), settings.seed)
    return assigned.natural_group_id.astype("Int64"), table


def _published(baseline: Baseline) -> Iterator[pd.Series]:
    for release in baseline.group_releases:
        yield release.table("customer_segments").set_index("account_id").natural_group_id
