"""Features that separate the classes on their own: a real marker, or a leak of the outcome."""

import numpy as np
import pandas as pd

from ..data.cohort import feature_name
from ..data.outcome import Labels
from ..data.steps import MAX_MISSING, extremes
from ..data.study import Study


def perfect_separators(training: Study) -> pd.DataFrame:
    """The `layer` and `feature` of each one whose ranges in no two classes overlap."""
    rows, classes = [], range(len(training.outcome.classes))
    for name, layer in (
        training.cohort.layers.items() if isinstance(training.outcome, Labels) else ()
    ):
        codes = training.outcome.array[layer.present]
        for positions, values in layer.blocks():
            low, high = np.stack([extremes(values[codes == k]) for k in classes], axis=1)
            # A class without a value has a range of NaN, which fails the comparison.
            apart = (np.sort(high, axis=0)[:-1] < np.sort(low, axis=0)[1:]).all(axis=0)
            apart &= np.isnan(values).sum(axis=0) <= MAX_MISSING * len(values)
            rows += [(name, feature_name(key)) for key in layer.features[positions][apart]]
    return pd.DataFrame(rows, columns=["layer", "feature"], dtype=object)
