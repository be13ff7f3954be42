"""All that a model has learned, as named parts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ..alignment.adaptation import Adaptation
from ..alignment.batches import Alignment
from ..alignment.offsets import Offsets
from ..data.cohort import Cohort, Layer
from ..guard.expectation import Expectation
from ..learners.base import BaseLearner, Member, stack
from ..preprocessing.detection import with_floors
from ..preprocessing.settings import Preprocessing
from ..preprocessing.transforms import FEWEST_DEPTH_FEATURES, Transform
from ..storage import stored
from ..tasks import TASKS, Outcome
from ..tasks.calibrators import Calibrator
from ..tasks.covariates import Covariate
from ..tasks.study import Study


@stored("fitted_learner")
@dataclass(frozen=True, eq=False)
class FittedLearner:
    """A learner as it was trained, with a member for each inner fold."""

    name: str
    role: str
    learner: BaseLearner
    parts: list[str]
    members: list[Member]

    def decision_function(self, cohort: Cohort, classes: int) -> np.ndarray:
        """The mean of the members' scores: patients × parts × classes."""
        each = np.ma.masked_invalid([stack(m, cohort, self.parts, classes) for m in self.members])
        return each.mean(axis=0).filled(np.nan)


@stored("fit")
@dataclass(frozen=True, eq=False)
class ModelState:
    target: str
    classes: list[Any]
    expectations: dict[str, Expectation]
    covariates: list[Covariate]
    learners: list[FittedLearner]
    calibrator: Calibrator
    version: str
    """Of the omicweft that trained it."""
    origin: str = field(default="", kw_only=True)
    """That of the training `Cohort`."""
    alignment: Alignment | None = None
    """Of the training batches."""
    offsets: Offsets | None = None
    adaptation: Adaptation | None = None
    """To another site; it takes the place of the two above."""

    def with_role(self, role: str) -> list[FittedLearner]:
        return [fitted for fitted in self.learners if fitted.role == role]

    @property
    def outcome_type(self) -> type[Outcome]:
        return TASKS[self.calibrator.task]

    @property
    def score_names(self) -> np.ndarray:
        """The classes, or the two ends of the scale."""
        return np.array(self.classes, dtype=object if isinstance(self.classes[0], str) else None)

    def outcome(self, array: np.ndarray) -> Outcome:
        """Patients' outcomes from their `Outcome.array`."""
        return self.outcome_type.restored(self.target, self.score_names, array, self.calibrator)


def expectations_of(members: Sequence[Member], training: Cohort) -> dict[str, Expectation]:
    """What the members need of each layer that some training patient has."""
    expectations = {}
    for name, layer in training.layers.items():
        if layer.present.any():
            used = [m.pipelines[name] for m in members if name in m.pipelines]
            features = {key for pipeline in used for key in pipeline.feature_names_in}
            logged = any(pipeline.step(Transform).logged for pipeline in used)
            expectations[name] = Expectation.fit(layer, features, logged)
    return expectations


def guarded(
    expectation: Expectation, training: Study, given: Layer, preprocessing: Preprocessing
) -> Expectation:
    """With all that it takes to judge new patients. `given` is the layer before any alignment."""
    if not expectation.features:
        return expectation
    settings, layer = preprocessing.of_layer(given.name), training.cohort.layers[given.name]
    outcome = training.outcome.take(layer.present)
    transform = Transform.fit(layer, settings["transform"])
    # Depth is judged by features that new patients must bring; a panel has too few for it.
    read = pd.Index(transform.depth_features, dtype=object).isin(expectation.features)
    if read.sum() < FEWEST_DEPTH_FEATURES or transform.depth_reference is None:
        transform = replace(transform, depth_features=(), depth_reference=None)
    else:
        names = tuple(compress(transform.depth_features, read))
        transform = replace(
            transform, depth_features=names, depth_reference=transform.depth_reference[read]
        )
    transform = with_floors(transform, layer, settings["missing"], outcome)
    expectation = expectation.profiled(training, layer.name, transform.only(expectation.features))
    if (Transform.fit(given) if layer.aligned else transform).lists_found_only:
        return replace(expectation, listed=list(given.features))
    return expectation
