"""Standard methods, behind the same interface and preprocessing as our own."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR

from ..errors import InputError, check_choice, examples
from ..learners.base import BaseLearner
from ..learners.boosting import Boosting
from ..learners.estimator import Estimator
from ..learners.logistic import LASSO_SOLVER, logistic
from ..learners.ridge import LinearScorer, Ridge, penalised
from ..learners.tabular import Learner, Scorer
from ..preprocessing.selection import N_FEATURES
from ..tasks import Outcome
from ..tasks.study import Study
from ._base import Model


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


class ScaleLasso(Learner):
    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> LinearScorer:
        penalty = _lasso_penalty(outcome.informative.sum(), values.shape[1])
        return penalised(values, outcome, lasso=penalty)


class Constant(Learner):
    """Everyone gets the mean, or the survival curve of all training patients."""

    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> LinearScorer:
        return LinearScorer(np.zeros((values.shape[1], 2)), np.zeros(2))


METHODS: dict[str, Learner] = {
    "majority": Estimator(DummyClassifier()),
    "knn": _neighbours(KNeighborsClassifier),
    "svm": Estimator(OneVsRestClassifier(SVC())),
    "lasso": Estimator(_logistic_lasso),
    "ridge": Ridge(10),
    "random_forest": Estimator(RandomForestClassifier(200)),
    "xgboost": Boosting(150),
    "network": Estimator(MLPClassifier((64,), alpha=1, tol=1e-3)),
}
_ON_A_SCALE: dict[str, Learner] = {
    "majority": Constant(),
    "lasso": ScaleLasso(),
    "ridge": METHODS["ridge"],
    "xgboost": METHODS["xgboost"],
}
BY_TASK: dict[str, dict[str, Learner]] = {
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


@dataclass(eq=False)
class Standard(Learner):
    """The form of a standard method that suits the outcome."""

    method: str

    def check(self, training: Study) -> None:
        super().check(training)
        check_choice("method", self.method, METHODS)
        if self.method not in BY_TASK[task := training.outcome.task]:
            raise InputError(
                f"{self.method!r} has no form for {task}: use {examples(BY_TASK[task], 8)}."
            )

    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> Scorer:
        return BY_TASK[outcome.task][self.method].fit(values, outcome, seed)

    def describe(self, outcome: type[Outcome]) -> str:
        return f"the standard {'classifier' if outcome.has_classes else 'method'} {self.method}"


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
    is_comparator = True
    method: str | BaseEstimator = "ridge"
    late_fusion: bool = False
    n_features: int | Mapping[str, int] = N_FEATURES

    def named_learners(self) -> dict[str, BaseLearner]:
        learner = Standard(self.method) if isinstance(self.method, str) else Estimator(self.method)
        settings = {"n_features": self.n_features, "per_layer": self.late_fusion}
        return {self.name: learner.with_settings(preprocessing=self._preprocessing, **settings)}

    def check(self, training: Study) -> None:
        super().check(training)
        self.named_learners()[self.name].check(training)

    def takes_covariates(self) -> bool:
        return super().takes_covariates() and self.method != "majority"


@dataclass(eq=False, repr=False, kw_only=True)
class Clinical(Model):
    """Ridge regression on the covariates alone: what the omics have to improve on.

    It is for evaluation only, and takes the parameters of :class:`Model`.
    """

    name = "clinical"
    is_comparator = True

    def named_learners(self) -> dict[str, BaseLearner]:
        return {}

    def check(self, training: Study) -> None:
        super().check(training)
        if training.cohort.covariates is None or not self.use_covariates:
            raise InputError("The clinical model has nothing to learn from: give it a covariate.")
