"""Everything that a model says about some patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd


def labels_at(classes: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The class at each code, and None at -1."""
    if (codes >= 0).all():
        return classes[codes]
    return np.array([*classes.tolist(), None], dtype=object)[codes]


@dataclass(frozen=True, eq=False)
class Predictions:
    """Named arrays with a row for each patient, which is NaN for one without a prediction.

    Every model gives ``decision`` (a position in `classes`), ``uncertainty`` and ``embedding``.
    Classes add ``proba`` and ``set`` (1 for those in the prediction set), numbers ``value`` and
    ``interval``, and survival ``risk``, ``survival`` at the `horizons`, and the whole ``curve``.
    """

    patients: pd.Index
    classes: np.ndarray
    arrays: dict[str, np.ndarray]
    horizons: tuple[float, ...] = ()

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        first = parts[0]
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in first.arrays}
        patients = first.patients.append([part.patients for part in parts[1:]])
        return replace(first, patients=patients, arrays=arrays)

    def take(self, rows: np.ndarray) -> Self:
        arrays = {name: array[rows] for name, array in self.arrays.items()}
        return replace(self, patients=self.patients[rows], arrays=arrays)

    def constant(self, **rows: np.ndarray | float) -> Self:
        """With the same row for every patient in these arrays."""
        same = {name: np.broadcast_to(row, self[name].shape) for name, row in rows.items()}
        return replace(self, arrays=self.arrays | same)

    def reindex(self, patients: pd.Index) -> Self:
        rows = self.patients.get_indexer(patients)
        arrays = {name: array[rows] for name, array in self.arrays.items()}
        for array in arrays.values():
            array[rows < 0] = np.nan
        return replace(self, patients=patients, arrays=arrays)

    @property
    def codes(self) -> np.ndarray:
        return np.nan_to_num(self["decision"], nan=-1).astype(int)

    @property
    def labels(self) -> np.ndarray:
        """The predicted classes, with None for a patient without one."""
        return labels_at(self.classes, self.codes)

    @property
    def point(self) -> np.ndarray:
        """The one answer for each patient: the class, the value or the risk."""
        return next((self[name] for name in ("value", "risk") if name in self.arrays), self.labels)

    def table(self) -> pd.DataFrame:
        answer = self._answer()
        return pd.DataFrame({"sample": self.patients, **answer, "uncertainty": self["uncertainty"]})

    def _answer(self) -> dict[str, Any]:
        if "value" in self.arrays:
            low, high = self["interval"].T
            return {"prediction": self["value"], "low": low, "high": high}
        if "risk" in self.arrays:
            at = zip(self.horizons, self["survival"].T, strict=True)
            survival = {f"survival_{time:g}": chance for time, chance in at}
            return {"prediction": self.labels, "risk": self["risk"], **survival}
        names = np.array([str(label) for label in self.classes], dtype=object)
        return {
            "prediction": self.labels,
            **{f"p_{name}": p for name, p in zip(names, self["proba"].T, strict=True)},
            "prediction_set": ["|".join(names[row == 1]) for row in self["set"]],
        }
