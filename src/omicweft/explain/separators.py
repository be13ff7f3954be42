"""Features that separate the classes on their own: a real marker, or a leak of the outcome."""

import numpy as np
import pandas as pd

from ..data.cohort import feature_name
from ..preprocessing.scaling import MAX_MISSING
from ..tasks.study import Study


def perfect_separators(training: Study) -> pd.DataFrame:
    """The `layer` and `feature` of each one whose ranges in no two classes overlap."""
    rows, outcome = [], training.outcome
    for name, layer in training.cohort.layers.items() if outcome.has_classes else ():
        each = [layer.without(outcome.array != k).stats for k in range(len(outcome.classes))]
        low, high = np.sort([[own.low for own in each], [own.high for own in each]], axis=1)
        # A class without a value has a range of NaN, which fails the comparison.
        apart = (high[:-1] < low[1:]).all(axis=0)
        apart &= sum(own.missing for own in each) <= MAX_MISSING * layer.present.sum()
        rows += [(name, feature_name(key)) for key in layer.features[apart]]
    return pd.DataFrame(rows, columns=["layer", "feature"], dtype=object)
