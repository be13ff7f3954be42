"""What all models share: inner folds, calibration, prediction sets, checks and storage."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy.special import entr
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from .. import storage
from ..data.cohort import Cohort, Layer, feature_name
from ..data.columns import Column, column
from ..data.expectations import admit
from ..data.outcome import Labels
from ..data.preprocessing import Preprocessing
from ..data.study import Study
from ..errors import InputError, check_choice, check_number, warn
from ..seeds import Seed, as_seed
from ._crossfit import CrossFit, Job, cross_fit
from ._fit import Committee, Fit, Judge, expectations_of
from ._learner import Learner
from ._predictions import Predictions

Data: TypeAlias = MuData | AnnData


@dataclass(eq=False, repr=False, kw_only=True)
class Model(ClassifierMixin, BaseEstimator):
    """The base of every model: a scikit-learn classifier of a MuData.

    The training patients are cut into `inner_folds`, and the method is fitted once without each
    fold, preprocessing included. The held-out scores calibrate the probabilities and the
    prediction sets. A new patient gets the mean score of those fits.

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
        How often a prediction set should hold the true class: overall, or within each class.
    random_state
        Seeds the inner folds and the fits.
    n_jobs
        Processes to fit with, as in joblib. The result does not depend on it.
    verbose
        Show a progress bar.

    Attributes
    ----------
    classes_
        The classes, sorted; the columns of :meth:`predict_proba`.
    """

    name: ClassVar[str]
    weighs_layers: ClassVar[bool] = False
    """Whether calibration may give some layers more weight than others."""
    preprocessing: Preprocessing | None = None
    inner_folds: int = 5
    decision: str = "probable"
    coverage: float = 0.9
    per_class: bool = False
    random_state: Seed = 0
    n_jobs: int | None = None
    verbose: bool = False

    def __post_init__(self) -> None:
        self.fit_: Fit  # set by fitting

    def fit(self, X: Data, y: Column, groups: Column | None = None) -> Self:
        """Learn from the patients of `X` who have a label.

        `y` and `groups` are names of columns in ``obs``, or a value for each patient. Patients of
        one group stay together in the inner folds.
        """
        return self.fit_study(Study.of(X, y, groups).training(), self.n_jobs, self.verbose)

    def predict(self, X: Data) -> np.ndarray:
        """The class of each patient; None for one who has none of the model's layers."""
        return self._assess(X).labels

    def predict_proba(self, X: Data) -> np.ndarray:
        """Calibrated probabilities, patients × `classes_`."""
        return self._assess(X)["proba"]

    def predict_set(self, X: Data) -> np.ndarray:
        """Conformal prediction sets, as a boolean patients × `classes_` array."""
        return self._assess(X)["set"] == 1

    def predict_table(self, X: Data) -> pd.DataFrame:
        """A DataFrame of each patient's class, probabilities, prediction set and uncertainty."""
        return self._assess(X).table()

    def score(self, X: Data, y: Column, sample_weight: np.ndarray | None = None) -> float:
        """The accuracy among the patients who have a label and a prediction."""
        truth = Labels.of(column(X, y, "target")).against(self.classes_)
        predicted = self._assess(X).codes
        weights = (truth.known & (predicted >= 0)) * (1 if sample_weight is None else sample_weight)
        if not weights.any():
            raise InputError("No patient has both a label and a prediction to score.")
        return float(np.average(predicted == truth.codes, weights=weights))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file, for :func:`omicweft.load`."""
        storage.write(self.stored_form(), path)

    @property
    def classes_(self) -> np.ndarray:
        classes = self.fit_.classes
        return np.array(classes, dtype=object if isinstance(classes[0], str) else None)

    @property
    def features_(self) -> dict[str, list[str]]:
        """The features that the model uses, by layer."""
        expectations = self.fit_.expectations
        return {name: list(map(feature_name, e.features)) for name, e in expectations.items()}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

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
        check_number("coverage", self.coverage, 0.01, 0.999)

    def tables(self) -> dict[str, pd.DataFrame]:
        """What a result should record of the fit, beside the model itself."""
        return {}

    def _keep(self, fits: list[CrossFit], outcome: Labels) -> list[CrossFit]:
        """Those of the learners' fits that go into the model."""
        return fits

    def _evidence(self, scores: Sequence[np.ndarray]) -> list[np.ndarray]:
        """What is calibrated, from the learners' scores."""
        return list(scores)

    def _describe(self, scores: list[np.ndarray], proba: np.ndarray) -> Mapping[str, np.ndarray]:
        """Each patient's `uncertainty`, `embedding`, and whatever else the method can tell."""
        return {
            "uncertainty": entr(proba).sum(axis=1) / np.log(proba.shape[1]),
            "embedding": np.nan_to_num(np.concatenate(scores, axis=1)).reshape(len(proba), -1),
        }

    # What evaluation and storage call.

    @property
    def _preprocessing(self) -> Preprocessing:
        return self.preprocessing or Preprocessing()

    def fit_study(self, training: Study, n_jobs: int | None, progress: bool) -> Self:
        [[trained]] = train_all([(training, [self])], n_jobs, progress)
        self.fit_ = trained.model.fit_
        if note := self.fit_.judge.conformal.note:
            warn(note)
        return self

    def admit(self, cohort: Cohort) -> Cohort:
        """The cohort as this model can use it."""
        check_is_fitted(self)
        return admit(cohort, self.fit_.expectations)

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
        if not np.isfinite(self.assess(Cohort(pd.Index(["blank"]), layers))["proba"]).all():
            raise ValueError("the model's numbers are not finite")

    def _assess(self, X: Data) -> Predictions:
        return self.assess(self.admit(Cohort.of(X)))

    def _judge(self, held_out: Sequence[np.ndarray], outcome: Labels) -> Judge:
        evidence = self._evidence(held_out)
        return Judge.fit(evidence, outcome, self.weighs_layers, self.coverage, self.per_class)

    def _predictions(self, cohort: Cohort, scores: list[np.ndarray], judge: Judge) -> Predictions:
        evidence = self._evidence(scores)
        arrays = judge.apply(evidence, self.decision)
        arrays.update(self._describe(evidence, arrays["proba"]))
        arrays = {name: array.astype(float) for name, array in arrays.items()}
        for array in arrays.values():
            array[~cohort.measured] = np.nan
        return Predictions(cohort.patients, self.classes_, arrays)


@dataclass(frozen=True, eq=False)
class Trained:
    """A fitted model, with what is known of its training patients and is not stored with it."""

    model: Model
    training: Study
    fits: list[CrossFit]

    @classmethod
    def assemble(cls, unfitted: Model, training: Study, fits: list[CrossFit]) -> Self:
        model, outcome = clone(unfitted), training.outcome
        fits = model._keep(fits, outcome)
        model.fit_ = Fit(
            outcome.name,
            outcome.classes.tolist(),
            expectations_of([member for fit in fits for member in fit.members], training.cohort),
            [Committee(fit.parts, fit.members) for fit in fits],
            model._judge([fit.held_out for fit in fits], outcome),
        )
        return cls(model, training, fits)

    def out_of_fold(self) -> Predictions:
        """Each training patient from the inner fit that left it out, calibrated on the others."""
        folds = []
        for rest, fold in self.fits[0].folds:
            others = [fit.held_out[rest] for fit in self.fits]
            judge = self.model._judge(others, self.training.outcome.take(rest))
            scores = [fit.held_out[fold] for fit in self.fits]
            folds.append(self.model._predictions(self.training.cohort.take(fold), scores, judge))
        return Predictions.join(folds)


def train_all(
    work: Sequence[tuple[Study, Sequence[Model]]], n_jobs: int | None, progress: bool
) -> Iterator[list[Trained]]:
    """For each training set in turn, yield its models, trained. Shared learners train once."""
    wanted = []
    for training, models in work:
        for model in models:
            model.check(training)
        wanted.append([_jobs(model) for model in models])
    flat = [(own[0], list(chain(*jobs))) for own, jobs in zip(work, wanted, strict=True)]
    results = cross_fit(flat, n_jobs, progress)
    for done, (training, models), jobs in zip(results, work, wanted, strict=True):
        fits = iter(done)
        yield [
            Trained.assemble(model, training, list(islice(fits, len(own))))
            for model, own in zip(models, jobs, strict=True)
        ]


def _jobs(model: Model) -> list[Job]:
    seed = as_seed(model.random_state)
    return [Job(learner, model.inner_folds, seed) for learner in model.learners()]
