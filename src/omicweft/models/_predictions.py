"""Everything that a model says about some patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..data.outcome import Labels


@dataclass(frozen=True, eq=False)
class Predictions:
    """Named arrays with a row for each patient, which is NaN for one without a prediction.

    Every model gives ``proba``, ``decision`` (a position in `classes`), ``set`` (1 for the classes
    in the prediction set), ``uncertainty`` and ``embedding``, and may give more.
    """

    patients: pd.Index
    classes: np.ndarray
    arrays: dict[str, np.ndarray]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        first = parts[0]
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in first.arrays}
        return cls(first.patients.append([p.patients for p in parts[1:]]), first.classes, arrays)

    def reindex(self, patients: pd.Index) -> Self:
        rows = self.patients.get_indexer(patients)
        arrays = {name: array[rows] for name, array in self.arrays.items()}
        for array in arrays.values():
            array[rows < 0] = np.nan
        return type(self)(patients, self.classes, arrays)

    @property
    def codes(self) -> np.ndarray:
        return np.nan_to_num(self["decision"], nan=-1).astype(int)

    @property
    def labels(self) -> np.ndarray:
        """The predicted classes, with None for a patient without one."""
        return Labels("prediction", self.classes, self.codes).labels

    def table(self) -> pd.DataFrame:
        names = np.array([str(label) for label in self.classes], dtype=object)
        return pd.DataFrame(
            {
                "sample": self.patients,
                "prediction": self.labels,
                **{f"p_{name}": p for name, p in zip(names, self["proba"].T, strict=True)},
                "prediction_set": ["|".join(names[row == 1]) for row in self["set"]],
                "uncertainty": self["uncertainty"],
            }
        )
