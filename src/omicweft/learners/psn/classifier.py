"""From named network features to class scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...preprocessing import scaling
from ...storage import stored
from ...tasks import Outcome
from ...tasks.study import Fold
from ..ridge import LinearScorer
from ..tabular import Part
from .classical import Classical
from .network import Tuning

_LEAST_SD = 1e-6


@stored("psn.classifier")
@dataclass(frozen=True, eq=False)
class Classifier:
    """Standardises the network features that were kept, and scores them."""

    names: list[str]
    columns: np.ndarray
    """Their positions among all network features."""
    scaler: scaling.Scaler
    part: Part

    @classmethod
    def fit(
        cls,
        method: Tuning | Classical,
        features: np.ndarray,
        names: Sequence[str],
        outcome: Outcome,
        folds: Sequence[Fold],
        seed: int,
    ) -> Self:
        seen, outcome = outcome.seen, outcome.observed()
        columns = np.flatnonzero(scaling.varying(features, _LEAST_SD))
        if len(columns):
            values = scaling.Scaler.fit(features[:, columns]).apply(features[:, columns])
            # A fold that trains without some class would only measure that.
            whole = [fold for fold in folds if outcome.take(fold[0]).seen.all()]
            scorer, kept = method.fit(values, outcome, whole, seed)
            columns = columns[kept]
        else:
            scorer = LinearScorer(np.zeros((0, seen.sum())), np.zeros(seen.sum()))
        scaler = scaling.Scaler.fit(features[:, columns])
        return cls(
            [names[column] for column in columns.tolist()], columns, scaler, Part(scorer, seen)
        )

    def standardise(self, features: np.ndarray) -> np.ndarray:
        """Its input, from all network features. An absent layer's stand at zero, their mean."""
        return self.scaler.apply(features[:, self.columns])

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        """Patients × classes on a log scale, from standardised values."""
        return self.part.decision_function(values)
