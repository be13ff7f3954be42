"""What all models share: inner folds, calibration, prediction sets, checks and storage."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import r2_score
from sklearn.utils import RegressorTags, Tags
from sklearn.utils.validation import check_is_fitted

from .. import storage
from ..data.cohort import Cohort, Layer, feature_name
from ..data.columns import Column, column, has_column
from ..errors import InputError, check_choice, check_number, warn
from ..learners.base import Learner
from ..learners.clinical import ClinicalLearner, ClinicalMember, effects
from ..preprocessing.expectations import prepare
from ..preprocessing.settings import Preprocessing
from ..seeds import Seed
from ..tasks import Labels, Numbers, Outcome, Times, checked_times
from ..tasks.calibrators import Calibrator, SurvivalCalibrator, fit_calibrator
from ..tasks.covariates import prepare_covariates
from ..tasks.predictions import Predictions
from ..tasks.stacking import Stacking
from ..tasks.study import Study
from ..tasks.target import Target
from ._crossfit import InnerCV
from ._fit import ModelState
from ._trained import train_all

type Data = MuData | AnnData


@dataclass(eq=False, repr=False, kw_only=True)
class Model(ClassifierMixin, BaseEstimator):
    """The base of every model: a scikit-learn estimator of classes, numbers or survival.

    The training patients are cut into `inner_folds`, and the method is fitted once without each
    fold, preprocessing included. The held-out scores calibrate the predictions and their
    sets or intervals. A new patient gets the mean score of those fits.

    Parameters
    ----------
    preprocessing
        Filters, transforms and scaling; None for the defaults of :class:`Preprocessing`.
    inner_folds
        How many fits make the model.
    decision
        ``"probable"`` predicts the most probable class. ``"balanced"`` first divides by the
        training class shares, and leaves the probabilities alone.
    coverage, per_class
        How often a prediction set or interval should hold the truth: overall, or in each class.
    use_covariates
        False ignores any covariates that are given, for comparison with a model that uses them.
    random_state
        Seeds the inner folds and the fits.
    n_jobs
        Processes to fit with, as in joblib. The result does not depend on it.
    verbose
        Show a progress bar.

    Attributes
    ----------
    classes_
        The classes, sorted; the columns of :meth:`predict_proba`. For numbers and survival, the
        names of the two ends of the scale.
    task_
        ``"classification"``, ``"regression"`` or ``"survival"``.
    """

    name: ClassVar[str]
    weighs_layers: ClassVar[bool] = False
    """Whether calibration may give some layers more weight than others."""
    preprocessing: Preprocessing | None = None
    inner_folds: int = 5
    decision: str = "probable"
    coverage: float = 0.9
    per_class: bool = False
    use_covariates: bool = True
    random_state: Seed = 0
    n_jobs: int | None = None
    verbose: bool = False

    def __post_init__(self) -> None:
        self.fit_: ModelState  # set by fitting

    def fit(
        self,
        X: Data,
        y: Column,
        groups: Column | None = None,
        *,
        time: Column | None = None,
        event: object = None,
        task: str = "auto",
        times: Sequence[float] | None = None,
        covariates: Sequence[str] = (),
    ) -> Self:
        """Learn from the patients of `X` whose outcome is known.

        `y`, `groups` and `time` are names of columns in ``obs``, or a value for each patient.
        Patients of one group stay together in the inner folds. The other arguments are those of
        :func:`omicweft.tl.ensemble`.
        """
        study = Study.of(X, Target(y, time, event, task, times, covariates), groups)
        return self.fit_study(study.training(), self.n_jobs, self.verbose)

    def predict(self, X: Data) -> np.ndarray:
        """Each patient's class, value or risk; None or NaN for one with none of the layers.

        A risk is the log of the hazard ratio to the average training patient.
        """
        return self._assess(X).point

    def predict_proba(self, X: Data) -> np.ndarray:
        """Calibrated probabilities, patients × `classes_`."""
        return self._assess(X, Labels.task)["proba"]

    def predict_set(self, X: Data) -> np.ndarray:
        """Conformal prediction sets, as a boolean patients × `classes_` array."""
        return self._assess(X, Labels.task)["set"] == 1

    def predict_interval(self, X: Data) -> np.ndarray:
        """Conformal intervals for a number: each patient's lower and upper end."""
        return self._assess(X, Numbers.task)["interval"]

    def predict_survival(self, X: Data, times: Sequence[float] | None = None) -> pd.DataFrame:
        """Each patient's probability of being free of the event, with a column for each time.

        None takes the times of the fit. Past the training patients' follow-up it is NaN.
        """
        found, judge = self._assess(X, Times.task), self.fit_.judge
        assert isinstance(judge, SurvivalCalibrator)
        at = np.array(checked_times(times) or judge.horizons)
        survival = np.where(at <= judge.last, judge.survival(found["risk"], at), np.nan)
        return pd.DataFrame(survival, found.patients.rename("sample"), at)

    def predict_table(self, X: Data) -> pd.DataFrame:
        """A DataFrame of all that the model says of each patient, and its uncertainty."""
        return self._assess(X).table()

    def score(
        self,
        X: Data,
        y: Column,
        sample_weight: np.ndarray | None = None,
        *,
        time: Column | None = None,
    ) -> float:
        """The accuracy, R² or Harrell's concordance, where outcome and prediction are known.

        `time` is by default the column that the model was fitted with.
        """
        found, judge = self._assess(X), self.fit_.judge
        target = Target(y, task=self.task_)
        if isinstance(judge, SurvivalCalibrator):
            target = Target(y, judge.time_name if time is None else time, judge.event_names)
        truth = target.outcome(X).against(self.classes_)
        if not (scored := truth.known & (found.codes >= 0)).any():
            raise InputError("No patient has both a label and a prediction to score.")
        weights = (scored * (1.0 if sample_weight is None else sample_weight))[scored]
        truth = truth.take(scored)
        if isinstance(truth, Times):
            return float(truth.concordance(found.point[scored], weights[None])[0])
        if isinstance(truth, Numbers):
            return float(r2_score(truth.values, found.point[scored], sample_weight=weights))
        return float(np.average(found.codes[scored] == truth.codes, weights=weights))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file, for :func:`omicweft.load`."""
        storage.write(self.stored_form(), path)

    @property
    def classes_(self) -> np.ndarray:
        classes = self.fit_.classes
        return np.array(classes, dtype=object if isinstance(classes[0], str) else None)

    @property
    def task_(self) -> str:
        return self.fit_.judge.task

    @property
    def covariates_(self) -> list[str]:
        """The clinical columns that the model uses."""
        return [covariate.name for covariate in self.fit_.covariates]

    @property
    def covariate_effects_(self) -> pd.DataFrame:
        """What each covariate adds to a calibrated score; see :func:`omicweft.get.covariates`."""
        fit = self.fit_
        members = [own for own in fit.committees[-1].members if isinstance(own, ClinicalMember)]
        if not members:
            raise AttributeError("The model uses no covariate.")
        return effects(members, fit.judge.calibration.weights[-1] * fit.judge.unit, fit.classes)

    @property
    def features_(self) -> dict[str, list[str]]:
        """The features that the model uses, by layer."""
        expectations = self.fit_.expectations
        return {name: list(map(feature_name, e.features)) for name, e in expectations.items()}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self, "fit_") and self.task_ != Labels.task:
            tags.estimator_type, tags.classifier_tags = "regressor", None
            tags.regressor_tags = RegressorTags()
        return tags

    # What a method supplies.

    def learners(self) -> Sequence[Learner]:
        """The methods whose scores the model combines."""
        raise NotImplementedError

    def check(self, training: Study) -> None:
        """Refuse unusable settings before any training."""
        if not isinstance(self._preprocessing, Preprocessing):
            raise InputError("preprocessing must be None or an omicweft.models.Preprocessing.")
        self._preprocessing.check(training.cohort.layers)
        check_number("inner_folds", self.inner_folds, 2, whole=True)
        check_choice("decision", self.decision, ("probable", "balanced"))
        check_choice("use_covariates", self.use_covariates, (False, True))
        check_number("coverage", self.coverage, 0.01, 0.999)

    def takes_covariates(self) -> bool:
        return self.use_covariates

    def tables(self) -> dict[str, pd.DataFrame]:
        """What a result should record of the fit, beside the model itself."""
        return {}

    def _keep(self, fits: list[InnerCV], outcome: Outcome) -> list[InnerCV]:
        """Those of the learners' fits that go into the model."""
        return fits

    def _evidence(self, scores: Sequence[np.ndarray], task: str) -> list[np.ndarray]:
        """What is calibrated, from the learners' scores."""
        return list(scores)

    def _describe(self, evidence: list[np.ndarray], judge: Calibrator) -> Mapping[str, np.ndarray]:
        """Whatever else the method can tell of each patient."""
        return {}

    # What evaluation and storage call.

    @property
    def _preprocessing(self) -> Preprocessing:
        return self.preprocessing or Preprocessing()

    def fit_study(self, training: Study, n_jobs: int | None, progress: bool) -> Self:
        [[trained]] = train_all([(training, [self])], n_jobs, progress)
        self.fit_ = trained.model.fit_
        if note := self.fit_.judge.note:
            warn(note)
        return self

    def prepare(self, cohort: Cohort) -> Cohort:
        """The cohort as this model can use it."""
        check_is_fitted(self)
        cohort = prepare(cohort, self.fit_.expectations)
        if not (covariates := self.fit_.covariates):
            return cohort
        sheet = prepare_covariates(cohort.covariates, covariates, cohort.patients)
        return replace(cohort, covariates=sheet)

    def patients_of(self, X: Data) -> Cohort:
        """The cohort in `X`, with those of the model's covariates that it has."""
        check_is_fitted(self)
        cohort, names = Cohort.of(X), [name for name in self.covariates_ if has_column(X, name)]
        return cohort.with_covariates({name: column(X, name, "covariate") for name in names})

    def assess(self, cohort: Cohort) -> Predictions:
        """All that the model says about an admitted cohort."""
        scores = [own.scores(cohort, len(self.classes_)) for own in self.fit_.committees]
        return self._predictions(cohort, scores, self.fit_.judge)

    @property
    def storable(self) -> bool:
        """False for the comparators, which are for evaluation only."""
        return storage.can_store(self)

    def stored_form(self) -> dict[str, Any]:
        check_is_fitted(self)
        if not self.storable:
            raise InputError("Comparators are for evaluation only, and cannot be stored.")
        settings = clone(self)
        if not isinstance(self.random_state, int | np.integer):
            settings.random_state = None
        return storage.encode({"model": settings, "fit": self.fit_})

    def verify(self) -> None:
        """Score a blank patient, which fails unless all stored arrays fit together."""
        layers = {
            name: Layer.blank(name, expectation.features)
            for name, expectation in self.fit_.expectations.items()
        }
        found = self.assess(Cohort(pd.Index(["blank"]), layers)).arrays
        if not all(np.isfinite(own).all() for name, own in found.items() if name != "interval"):
            raise ValueError("the model's numbers are not finite")

    def _assess(self, X: Data, task: str | None = None) -> Predictions:
        check_is_fitted(self)
        if task not in (None, self.task_):
            raise InputError(
                f"That is for {task}, and this model is for {self.task_}: use predict_table."
            )
        return self.assess(self.prepare(self.patients_of(X)))

    def _judge(self, held_out: Sequence[np.ndarray], training: Study) -> Calibrator:
        evidence = self._evidence(held_out, training.outcome.task)
        clinical = bool(self._clinical(training))
        calibrate = partial(Stacking.fit, weigh_layers=self.weighs_layers, clinical=clinical)
        return fit_calibrator(calibrate, evidence, training, self.coverage, self.per_class)

    def _clinical(self, training: Study) -> list[Learner]:
        given = training.cohort.covariates is not None
        return [ClinicalLearner()] if given and self.takes_covariates() else []

    def _predictions(
        self, cohort: Cohort, scores: list[np.ndarray], judge: Calibrator
    ) -> Predictions:
        evidence = self._evidence(scores, judge.task)
        embedding = np.nan_to_num(np.concatenate(evidence, axis=1)).reshape(len(cohort), -1)
        arrays = judge.apply(evidence, self.decision) | {"embedding": embedding}
        arrays.update(self._describe(evidence, judge))
        arrays = {name: array.astype(float) for name, array in arrays.items()}
        for array in arrays.values():
            array[~cohort.measured] = np.nan
        return Predictions(cohort.patients, self.classes_, arrays, judge.horizons)
