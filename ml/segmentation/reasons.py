"""Which features place a row in its segment."""

import numpy as np
import pandas as pd

from ml.segmentation.model import Model
from ml.segmentation.preprocessing import scale

REASONS = 2


def main_features(model: Model, rows: pd.DataFrame, segments: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the positions of the features that pull it most from the average towards its segment's middle,
    and whether each is high. The position is -1 where no further feature does."""
    middles = model.centres.to_numpy()[model.centres.index.get_indexer(segments)]
    # By how much each feature's squared distance to the middle is less than that to the average, which is 0.
    pull = middles * (2 * scale(model.preprocessing, rows) - middles)
    # In a skewed feature a value can be below the average and above the median, and is then neither low nor high.
    usual = model.training[model.features].astype(float).median().to_numpy()
    pull[np.sign(rows[model.features].to_numpy(float) - usual) != np.sign(middles)] = 0
    strongest = np.argsort(-pull, axis=1, kind="stable")[:, :REASONS]
    is_high = np.take_along_axis(middles, strongest, axis=1) > 0
    return np.where(np.take_along_axis(pull, strongest, axis=1) > 0, strongest, -1), is_high
