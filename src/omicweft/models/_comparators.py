"""Standard methods, behind the same interface and preprocessing as our own."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR

from ..errors import InputError, check_choice, examples
from ..learners.base import Learner
from ..learners.boosting import Boosting
from ..learners.logistic import LASSO_SOLVER, logistic
from ..learners.ridge import LinearScorer, Ridge, penalised
from ..learners.tabular import Method, Scorer, TabularLearner
from ..preprocessing.selection import N_FEATURES, Anova
from ..tasks import POLES, Labels, Numbers, Outcome
from ..tasks.study import Study
from ._base import Model

VOTE_FLOOR = 0.02
"""Added to probabilities before the log: a vote of 0 among trees or neighbours is no proof."""


@dataclass(frozen=True, eq=False)
class FittedEstimator:
    estimator: Any
    classes: int | None
    """None for a regressor."""

    def scores(self, values: np.ndarray) -> np.ndarray:
        if self.classes is None:
            return np.outer(self.estimator.predict(values), POLES)
        if hasattr(self.estimator, "decision_function"):
            scores = self.estimator.decision_function(values)
            return np.outer(scores, POLES) if scores.ndim == 1 else scores
        if hasattr(self.estimator, "predict_proba"):
            return np.log(self.estimator.predict_proba(values) + VOTE_FLOOR)
        return np.eye(self.classes)[self.estimator.predict(values).astype(int)]


@dataclass(frozen=True)
class Estimator:
    """A scikit-learn estimator, or a function that makes one to suit the values."""

    source: BaseEstimator | Callable[[np.ndarray], BaseEstimator]

    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> FittedEstimator:
        source = self.source
        estimator = clone(source) if hasattr(source, "fit") else source(values)
        for name, value in estimator.get_params().items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: seed})
            elif name.endswith("decision_function_shape"):
                # An SVM's "ovo" would score pairs of classes. Its decisions are the same.
                estimator.set_params(**{name: "ovr"})
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            if isinstance(outcome, Labels):
                return FittedEstimator(estimator.fit(values, outcome.codes), len(outcome.classes))
            assert isinstance(outcome, Numbers)
            return FittedEstimator(estimator.fit(values, outcome.standard), None)


def _neighbours(kind: type[BaseEstimator]) -> Estimator:
    return Estimator(partial(_knn, kind))


def _knn(kind: type[BaseEstimator], values: np.ndarray) -> BaseEstimator:
    return kind(round(np.sqrt(len(values))), weights="distance")


def _lasso_penalty(information: float, features: int) -> float:
    """A quarter of the universal threshold: √(2 log p) standard errors of a feature's score."""
    return np.sqrt(information * 2 * np.log(features + 1)) / 4


def _logistic_lasso(values: np.ndarray) -> BaseEstimator:
    penalty = _lasso_penalty(len(values) / 4, values.shape[1])
    return OneVsRestClassifier(logistic(1 / penalty, l1_ratio=1, solver=LASSO_SOLVER))


@dataclass(frozen=True)
class ScaleLasso:
    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> LinearScorer:
        assert not isinstance(outcome, Labels)
        penalty = _lasso_penalty(outcome.informative.sum(), values.shape[1])
        return penalised(values, outcome, lasso=penalty)


@dataclass(frozen=True)
class Constant:
    """Everyone gets the mean, or the survival curve of all training patients."""

    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> LinearScorer:
        return LinearScorer(np.zeros((values.shape[1], 2)), np.zeros(2))


METHODS: dict[str, Method] = {
    "majority": Estimator(DummyClassifier()),
    "knn": _neighbours(KNeighborsClassifier),
    "svm": Estimator(OneVsRestClassifier(SVC())),
    "lasso": Estimator(_logistic_lasso),
    "ridge": Ridge(10),
    "random_forest": Estimator(RandomForestClassifier(200)),
    "xgboost": Boosting(150),
    "network": Estimator(MLPClassifier((64,), alpha=1, tol=1e-3)),
}
_ON_A_SCALE: dict[str, Method] = {
    "majority": Constant(),
    "lasso": ScaleLasso(),
    "ridge": METHODS["ridge"],
    "xgboost": METHODS["xgboost"],
}
BY_TASK: dict[str, dict[str, Method]] = {
    "classification": METHODS,
    "regression": {
        **_ON_A_SCALE,
        "knn": _neighbours(KNeighborsRegressor),
        "svm": Estimator(SVR()),
        "random_forest": Estimator(RandomForestRegressor(200, max_features="sqrt")),
        "network": Estimator(MLPRegressor(hidden_layer_sizes=(64,), alpha=1, tol=1e-3)),
    },
    "survival": _ON_A_SCALE,
}


@dataclass(frozen=True)
class Named:
    """The form of a standard method that suits the outcome."""

    name: str

    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> Scorer:
        return BY_TASK[outcome.task][self.name].fit(values, outcome, seed)


@dataclass(eq=False, repr=False, kw_only=True)
class Comparator(Model):
    """A standard method on the joined layers, for evaluation beside our models.

    It gets the same in-fold preprocessing, inner folds, calibration and prediction sets, and also
    takes the parameters of :class:`Model`.

    Parameters
    ----------
    method
        ``"majority"``, ``"knn"``, ``"svm"``, ``"lasso"``, ``"ridge"``, ``"random_forest"``,
        ``"xgboost"``, ``"network"``, or any scikit-learn classifier or regressor. For survival:
        ``"majority"`` (one curve for everyone), Cox ``"lasso"`` and ``"ridge"``, and ``"xgboost"``.
    late_fusion
        Fit it to each layer alone, and average the layers' scores.
    n_features
        Each layer keeps this many, by ANOVA; or a dict by layer.
    """

    name = "comparator"
    method: str | BaseEstimator = "ridge"
    late_fusion: bool = False
    n_features: int | Mapping[str, int] = N_FEATURES

    def learners(self) -> Sequence[Learner]:
        method = Named(self.method) if isinstance(self.method, str) else Estimator(self.method)
        selection = Anova.top(self.n_features)
        return [TabularLearner(method, self._preprocessing, selection, self.late_fusion)]

    def check(self, training: Study) -> None:
        super().check(training)
        Anova.top(self.n_features).check(training.cohort.layers)
        task = training.outcome.task
        if isinstance(self.method, str):
            check_choice("method", self.method, METHODS)
            if self.method not in BY_TASK[task]:
                raise InputError(
                    f"{self.method!r} has no form for {task}: use {examples(BY_TASK[task], 8)}."
                )
        elif not (
            isinstance(self.method, BaseEstimator)
            and (is_classifier(self.method) or is_regressor(self.method))
        ):
            raise InputError(
                f"{self.method!r} is not a scikit-learn classifier or regressor, or a model's name."
            )
        elif task != ("classification" if is_classifier(self.method) else "regression"):
            raise InputError(f"{self.method!r} is not for {task}: choose another model.")

    def takes_covariates(self) -> bool:
        return super().takes_covariates() and self.method != "majority"


@dataclass(eq=False, repr=False, kw_only=True)
class Clinical(Model):
    """Ridge regression on the covariates alone: what the omics have to improve on.

    It is for evaluation only, and takes the parameters of :class:`Model`.
    """

    name = "clinical"

    def learners(self) -> Sequence[Learner]:
        return []

    def check(self, training: Study) -> None:
        super().check(training)
        if training.cohort.covariates is None or not self.use_covariates:
            raise InputError("The clinical model has nothing to learn from: give it a covariate.")
