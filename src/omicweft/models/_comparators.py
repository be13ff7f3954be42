"""Standard methods, behind the same interface and preprocessing as our own."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from ..data.selection import N_FEATURES, Anova
from ..data.study import Study
from ..errors import InputError, check_choice
from ._base import Model
from ._boosting import Boosting
from ._learner import Learner
from ._logistic import LASSO_SOLVER, logistic
from ._ridge import Ridge
from ._tabular import Method, TabularLearner

VOTE_FLOOR = 0.02
"""Added to probabilities before the log: a vote of 0 among trees or neighbours is no proof."""


@dataclass(frozen=True, eq=False)
class FittedEstimator:
    estimator: Any
    classes: int

    def scores(self, values: np.ndarray) -> np.ndarray:
        if hasattr(self.estimator, "decision_function"):
            scores = self.estimator.decision_function(values)
            return np.outer(scores, [-0.5, 0.5]) if scores.ndim == 1 else scores
        if hasattr(self.estimator, "predict_proba"):
            return np.log(self.estimator.predict_proba(values) + VOTE_FLOOR)
        return np.eye(self.classes)[self.estimator.predict(values).astype(int)]


@dataclass(frozen=True)
class Estimator:
    """A scikit-learn classifier, or a function that makes one to suit the values and classes."""

    source: BaseEstimator | Callable[[np.ndarray, np.ndarray], BaseEstimator]

    def fit(self, values: np.ndarray, codes: np.ndarray, seed: int) -> FittedEstimator:
        source = self.source
        estimator = clone(source) if hasattr(source, "fit") else source(values, codes)
        for name, value in estimator.get_params().items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: seed})
            elif name.endswith("decision_function_shape"):
                # An SVM's "ovo" would score pairs of classes. Its decisions are the same.
                estimator.set_params(**{name: "ovr"})
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            return FittedEstimator(estimator.fit(values, codes), codes.max() + 1)


def _knn(values: np.ndarray, codes: np.ndarray) -> BaseEstimator:
    return KNeighborsClassifier(round(np.sqrt(len(values))), weights="distance")


def _lasso(values: np.ndarray, codes: np.ndarray) -> BaseEstimator:
    # A quarter of the universal threshold: √(2 log p) standard errors (√n / 2) of a score.
    penalty = np.sqrt(len(values) * 2 * np.log(values.shape[1] + 1)) / 8
    return OneVsRestClassifier(logistic(1 / penalty, l1_ratio=1, solver=LASSO_SOLVER))


METHODS: dict[str, Method] = {
    "majority": Estimator(DummyClassifier()),
    "knn": Estimator(_knn),
    "svm": Estimator(OneVsRestClassifier(SVC())),
    "lasso": Estimator(_lasso),
    "ridge": Ridge(10),
    "random_forest": Estimator(RandomForestClassifier(200)),
    "xgboost": Boosting(150),
    "network": Estimator(MLPClassifier((64,), alpha=1, tol=1e-3)),
}


@dataclass(eq=False, repr=False, kw_only=True)
class Comparator(Model):
    """A standard classifier on the joined layers, for evaluation beside our models.

    It gets the same in-fold preprocessing, inner folds, calibration and prediction sets, and also
    takes the parameters of :class:`Model`.

    Parameters
    ----------
    method
        ``"majority"``, ``"knn"``, ``"svm"``, ``"lasso"``, ``"ridge"``, ``"random_forest"``,
        ``"xgboost"``, ``"network"``, or any scikit-learn classifier.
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
        method = METHODS[self.method] if isinstance(self.method, str) else Estimator(self.method)
        selection = Anova.top(self.n_features)
        return [TabularLearner(method, self._preprocessing, selection, self.late_fusion)]

    def check(self, training: Study) -> None:
        super().check(training)
        Anova.top(self.n_features).check(training.cohort.layers)
        if isinstance(self.method, str):
            check_choice("method", self.method, METHODS)
        elif not (isinstance(self.method, BaseEstimator) and is_classifier(self.method)):
            raise InputError(f"{self.method!r} is not a scikit-learn classifier or a model's name.")
