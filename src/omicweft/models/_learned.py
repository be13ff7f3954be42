"""What a fitted model tells of itself."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..data.cohort import feature_name
from ..learners.base import BaseLearner
from ..learners.clinical import effects
from ..preprocessing.settings import Preprocessing
from ..preprocessing.transforms import Transform
from .description import describe
from .state import ModelState


class Learned:
    """The part of `Model` that reads its record."""

    if TYPE_CHECKING:
        fit_: ModelState
        preprocessing: Preprocessing | None

    def describe(self) -> list[str]:
        """Sentences for a paper's Methods, on the learners as they were trained."""
        check_is_fitted(self)
        return list(describe(self.fit_, self.preprocessing or Preprocessing()))

    @property
    def classes_(self) -> np.ndarray:
        if not self.fit_.outcome_type.has_classes:
            raise AttributeError(f"A model for {self.task_} has no classes.")
        return self.fit_.score_names

    @property
    def learners_(self) -> dict[str, BaseLearner]:
        """The learners that the model was trained with, by name, with their settings."""
        return {fitted.name: fitted.learner for fitted in self.fit_.learners}

    @property
    def task_(self) -> str:
        return self.fit_.calibrator.task

    @property
    def covariates_(self) -> list[str]:
        """The clinical columns that the model uses."""
        return [covariate.name for covariate in self.fit_.covariates]

    @property
    def covariate_effects_(self) -> pd.DataFrame:
        """What each covariate adds to a calibrated score; see :func:`omicweft.get.covariates`."""
        calibrator = self.fit_.calibrator
        for fitted in self.fit_.with_role("covariates"):
            weight = calibrator.stacking.covariate_weight * calibrator.score_unit
            weights = calibrator.stacking.mixed(weight * np.eye(len(self.fit_.classes)))
            return effects(fitted.members, weights, self.fit_.classes)  # type: ignore[arg-type]
        raise AttributeError("The model uses no covariate.")

    @property
    def features_(self) -> dict[str, list[str]]:
        """The features that the model uses, by layer; once adapted, as its site names them."""
        features = {name: known.features for name, known in self.fit_.expectations.items()}
        if adaptation := self.fit_.adaptation:
            features = {name: adaptation.site_names(name, keys) for name, keys in features.items()}
        return {name: list(map(feature_name, keys)) for name, keys in features.items()}

    @property
    def transforms_(self) -> dict[str, Transform]:
        """What each layer was taken for, and how it is transformed, in the first inner fit."""
        members = [member for fitted in self.fit_.learners for member in fitted.members]
        pipelines = {name: p for member in members[::-1] for name, p in member.pipelines.items()}
        return {name: pipelines[name].step(Transform) for name in sorted(pipelines)}
