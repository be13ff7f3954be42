"""What a step of preprocessing supplies."""

import numpy as np
import pandas as pd


class Step:
    """A fitted step. It acts on each patient alone."""

    def feature_names_out(self, features: pd.Index) -> pd.Index:
        """The names of its output, given those of its input."""
        return features

    def describe(self) -> str:
        """For the Methods, what ends "The layer was ..."; empty if there is nothing to say."""
        return ""

    def transform(self, values: np.ndarray, features: pd.Index, sheet: pd.DataFrame) -> np.ndarray:
        """From patients × `features`, with these patients' rows of the sample sheet."""
        raise NotImplementedError
