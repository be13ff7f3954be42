"""What all models share: their settings, fitting, predicting and saving."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import RegressorTags, Tags
from sklearn.utils.validation import check_is_fitted

from .. import checks, storage
from ..data.cohort import Cohort
from ..data.columns import Column, batch_labels, column, has_column
from ..errors import InputError, check_choice, check_number, examples, warn
from ..preprocessing.settings import Preprocessing
from ..seeds import Seed
from ..tasks import TASKS, Labels, Numbers, Times, checked_times
from ..tasks.covariates import prepare_covariates
from ..tasks.predictions import Predictions
from ..tasks.study import Study
from ..tasks.target import Target
from . import admission
from ._learned import Learned
from ._pooling import Pooling
from .new_cohorts import NewCohorts
from .state import ModelState
from .training import train_all

type Data = MuData | AnnData


@dataclass(eq=False, repr=False, kw_only=True)
class Model(Pooling, Learned, NewCohorts, ClassifierMixin, BaseEstimator):
    """The base of every model: a scikit-learn estimator of classes, numbers or survival.

    The training patients are cut into `inner_folds`, and the method is fitted once without each
    fold, preprocessing included. The held-out scores calibrate the predictions and their
    sets or intervals. A new patient gets the mean score of those fits.

    Parameters
    ----------
    task
        ``"classification"``, ``"regression"`` or ``"survival"``; ``"auto"`` tells from the outcome.
        Give it for scikit-learn's tools to know an unfitted model for a regressor.
    preprocessing
        Filters, transforms and scaling; None for the defaults of :class:`Preprocessing`.
    inner_folds
        How many fits make the model.
    decision
        ``"probable"`` predicts the most probable class. ``"balanced"`` first divides by the
        training class shares, and leaves the probabilities alone.
    coverage, per_class
        How often a prediction set or interval should hold the truth: in each class, or overall.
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
        For classification: the columns of :meth:`predict_proba`, sorted or in their own order.
    task_
        ``"classification"``, ``"regression"`` or ``"survival"``.
    """

    name: ClassVar[str]
    is_comparator: ClassVar[bool] = False
    """A standard method, there to be scored beside ours."""
    __metadata_request__fit: ClassVar = {"time": True}
    __metadata_request__score: ClassVar = {"time": True}
    task: str = "auto"
    preprocessing: Preprocessing | None = None
    inner_folds: int = 5
    decision: str = "probable"
    coverage: float = 0.9
    per_class: bool = True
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
        entry: Column | None = None,
        task: str = "auto",
        times: Sequence[float] | None = None,
        covariates: Sequence[str] = (),
        batch: Column | None = None,
    ) -> Self:
        """Learn from the patients of `X` whose outcome is known.

        `y`, `groups`, `time` and `batch` are columns of ``obs``, or a value for each patient.
        Patients of one group stay together in the inner folds. The other arguments are those of
        :func:`omicweft.tl.ensemble`.
        """
        task = self.task if task == "auto" else task
        study = Study.of(X, Target(y, time, event, task, times, covariates, entry), groups, batch)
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
        found = self._assess(X, Times.task)
        calibrator: Any = self.fit_.calibrator
        at = np.array(checked_times(times) or calibrator.horizons)
        survival = np.where(at <= calibrator.last, calibrator.survival(found["risk"], at), np.nan)
        return pd.DataFrame(survival, found.patients.rename("sample"), at)

    def predict_table(self, X: Data) -> pd.DataFrame:
        """A DataFrame of all that the model says of each patient, and the ``layers`` it used."""
        cohort = self.admit(X)
        return self.assess(cohort).table().assign(layers=admission.layers_used(self.fit_, cohort))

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
        cohort, calibrator = self.patients_of(X), self.fit_.calibrator
        found = self.assess(self.prepare(cohort))
        for finding in self.shift(cohort).query("level == 'serious'")["finding"]:
            warn(finding)
        settings = calibrator.target_settings
        if time is not None:
            settings["time"] = time
        truth = Target(y, **settings).outcome(X).against(found.classes)
        if not (scored := truth.known & (found.codes >= 0)).any():
            raise InputError("No patient has both a label and a prediction to score.")
        weights = (scored * (1.0 if sample_weight is None else sample_weight))[None, scored]
        metrics = truth.take(scored).metrics(found.take(scored), weights / weights.sum(), None)
        return float(metrics[calibrator.score_metric][0])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file, for :func:`omicweft.load`."""
        storage.write(self.stored_form(), path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if (self.task_ if hasattr(self, "fit_") else self.task) in (Numbers.task, Times.task):
            tags.estimator_type, tags.classifier_tags = "regressor", None
            tags.regressor_tags = RegressorTags()
        return tags

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings; with `deep`, also those of its parts, as ``preprocessing__scale``."""
        nested = vars(self._preprocessing) if deep else {}
        return super().get_params(deep) | {f"preprocessing__{k}": v for k, v in nested.items()}

    def set_params(self, **params: Any) -> Self:
        """Change some of the settings that :meth:`get_params` gives, and return the model."""
        keys = [key for key in self.get_params() if key.startswith("preprocessing__")]
        nested = {key.partition("__")[2]: params.pop(key) for key in keys if key in params}
        super().set_params(**params)
        if nested:
            self.preprocessing = replace(self._preprocessing, **nested)
        return self

    def check(self, training: Study) -> None:
        """Refuse unusable settings before any training."""
        if not isinstance(self._preprocessing, Preprocessing):
            raise InputError("preprocessing must be None or an omicweft.models.Preprocessing.")
        self._preprocessing.check(training.cohort.layers)
        check_choice("task", self.task, ("auto", *TASKS))
        if self.task not in ("auto", training.outcome.task):
            raise InputError(f"The model is for {self.task}, and this is {training.outcome.task}.")
        check_number("inner_folds", self.inner_folds, 2, whole=True)
        check_choice("decision", self.decision, ("probable", "balanced"))
        check_choice("use_covariates", self.use_covariates, (False, True))
        check_number("coverage", self.coverage, 0.01, 0.999)

    # What evaluation and storage call.

    @property
    def _preprocessing(self) -> Preprocessing:
        return self.preprocessing or Preprocessing()

    def fit_study(self, training: Study, n_jobs: int | None, progress: bool) -> Self:
        self.check(training)
        training = checks.with_replicates_grouped(training)
        checks.warn_of(checks.run_checks(training, self.preprocessing))
        [[trained]] = train_all([(training, [self])], n_jobs, progress)
        self.fit_ = trained.model.fit_
        if note := self.fit_.calibrator.notice:
            warn(note)
        return self

    def prepare(self, cohort: Cohort) -> Cohort:
        """The cohort as this model can use it. Nobody loses a layer for being unfamiliar."""
        check_is_fitted(self)
        cohort = admission.prepared(self.fit_, cohort)
        if not (covariates := self.fit_.covariates):
            return cohort
        sheet = prepare_covariates(cohort.covariates, covariates, cohort.patients)
        return replace(cohort, covariates=sheet)

    def patients_of(self, X: Data) -> Cohort:
        """The cohort in `X`, with those of the model's covariates that it has."""
        check_is_fitted(self)
        cohort, names = Cohort.of(X), [name for name in self.covariates_ if has_column(X, name)]
        if self.batch_ is not None and has_column(X, self.batch_):
            cohort = replace(cohort, batch=batch_labels(X, self.batch_))
        return cohort.with_covariates({name: column(X, name, "covariate") for name in names})

    @property
    def storable(self) -> bool:
        """False for a comparator, and with a learner that only its own code could run."""
        return not self.is_comparator and not self._unstorable()

    def _unstorable(self) -> list[str]:
        learners = self.learners_ if hasattr(self, "fit_") else self.named_learners()
        return [name for name, learner in learners.items() if not storage.can_store(learner)]

    def stored_form(self) -> dict[str, Any]:
        check_is_fitted(self)
        if self.is_comparator:
            raise InputError("Comparators are for evaluation only, and cannot be stored.")
        if names := self._unstorable():
            raise InputError(
                f"The learner {examples(names)} cannot be stored without its code, and a model "
                "file runs none: leave it out, or keep the model with joblib.dump."
            )
        settings = clone(self)
        if not isinstance(self.random_state, int | np.integer):
            settings.random_state = None
        return storage.encode({"model": settings, "fit": self.fit_})

    def _assess(self, X: Data, task: str | None = None) -> Predictions:
        check_is_fitted(self)
        if task not in (None, self.task_):
            raise InputError(
                f"That is for {task}, and this model is for {self.task_}: use predict_table."
            )
        return self.assess(self.admit(X))
