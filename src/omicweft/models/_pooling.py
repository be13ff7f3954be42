"""From a model's learners to its predictions."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from ..data.cohort import Cohort
from ..learners.base import BaseLearner
from ..tasks import Outcome
from ..tasks.calibrators import Calibrator, HeldOut
from ..tasks.ordinal import in_order
from ..tasks.predictions import Predictions
from ..tasks.stacking import Stacking
from ..tasks.study import Study
from .inner_cv import InnerCV
from .state import ModelState


class Pooling:
    """The part of `Model` that names its learners and pools their scores. A method overrides it."""

    weighs_layers: ClassVar[bool] = False
    """Whether calibration may give some layers more weight than others."""
    if TYPE_CHECKING:
        fit_: ModelState
        use_covariates: bool
        decision: str
        coverage: float
        per_class: bool

    def named_learners(self) -> dict[str, BaseLearner]:
        """The methods whose scores the model would pool, given its settings."""
        raise NotImplementedError

    def takes_covariates(self) -> bool:
        return self.use_covariates

    def learns_covariates(self, training: Study) -> bool:
        return training.cohort.covariates is not None and self.takes_covariates()

    def tables(self) -> dict[str, pd.DataFrame]:
        """What a result should record of the fit, beside the model itself."""
        return {}

    def choose(self, fits: Mapping[str, InnerCV], outcome: Outcome) -> Mapping[str, InnerCV]:
        """Those of the learners' fits that go into the model."""
        return fits

    def prior_weights(self) -> list[float]:
        """The first learners' weights before held-out scores adjust them; the others' are 1."""
        return []

    def evidence(self, scores: Sequence[np.ndarray], task: str) -> list[np.ndarray]:
        """What is calibrated, from the learners' scores."""
        return list(scores)

    def link(self, task: str) -> Callable[[Any], Any] | None:
        """In torch, what turns a layer's score into evidence, unless that is the score itself."""
        return None

    def _extras(self, evidence: list[np.ndarray], calibrator: Calibrator) -> dict[str, np.ndarray]:
        """Whatever else the method can tell of each patient."""
        return {}

    def calibrate(self, held_out: Sequence[np.ndarray], training: Study) -> Calibrator:
        """Fit the calibrator to the learners' held-out scores."""
        outcome, clinical = training.outcome, self.learns_covariates(training)
        stack = partial(
            Stacking.fit,
            weigh_layers=self.weighs_layers,
            clinical=clinical,
            prior_weights=self.prior_weights(),
        )
        evidence = self.evidence(held_out, outcome.task)
        return outcome.calibrator.fit(
            HeldOut(evidence, training, partial(in_order, stack), self.coverage, self.per_class)
        )

    def scores(self, cohort: Cohort) -> list[np.ndarray]:
        """Each learner's scores of an admitted cohort."""
        classes, offsets = len(self.fit_.classes), self.fit_.offsets
        scores = [fitted.decision_function(cohort, classes) for fitted in self.fit_.learners]
        return scores if offsets is None else offsets.apply(scores, cohort)

    def assess(self, cohort: Cohort) -> Predictions:
        """All that the model says about an admitted cohort."""
        return self.predictions(cohort, self.scores(cohort), self.fit_.calibrator)

    def predictions(
        self, cohort: Cohort, scores: list[np.ndarray], calibrator: Calibrator
    ) -> Predictions:
        """From each learner's scores of these patients."""
        evidence = self.evidence(scores, calibrator.task)
        embedding = np.nan_to_num(np.concatenate(evidence, axis=1)).reshape(len(cohort), -1)
        arrays = calibrator.apply(evidence, self.decision) | {"embedding": embedding}
        arrays |= self._extras(evidence, calibrator)
        arrays = {name: array.astype(float) for name, array in arrays.items()}
        # A patient whose only layer had no usable feature would be scored at the prior.
        omics = [s for s, x in zip(scores, self.fit_.learners, strict=True) if x.role == "omics"]
        unknown = np.isnan(np.hstack(omics)).all(axis=(1, 2)) if omics else False
        for array in arrays.values():
            array[~cohort.measured | unknown] = np.nan
        return Predictions(cohort.patients, self.fit_.score_names, arrays, calibrator.time_points)
