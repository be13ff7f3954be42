"""Any scikit-learn classifier or regressor as a learner."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from ..errors import InputError
from ..tasks import POLES, Outcome
from ..tasks.study import Study
from .base import Forward
from .ridge import LinearScorer
from .tabular import Learner, Scorer

if TYPE_CHECKING:
    from torch import Tensor

VOTE_FLOOR = 0.02
"""Added to probabilities before the log: a vote of 0 among trees or neighbours is no proof."""


@dataclass(eq=False)
class Estimator(Learner):
    """A scikit-learn classifier or regressor as a learner. A model that holds one cannot be saved.

    An ensemble wraps a bare estimator by itself: use this to give the parameters of
    :class:`Learner`.

    Parameters
    ----------
    estimator
        It is cloned for each fit. Or a function that makes one from the training values.

    Examples
    --------
    >>> import omicweft as ow
    >>> from sklearn.svm import SVC
    >>> svm = ow.learners.Estimator(SVC(), n_features=200)
    >>> model = ow.models.Ensemble(learners=[("ridge", ow.learners.Ridge()), ("svm", svm)])
    """

    estimator: BaseEstimator | Callable[[np.ndarray], BaseEstimator]

    def check(self, training: Study) -> None:
        super().check(training)
        given, task = self.estimator, training.outcome.task
        if callable(given) and not hasattr(given, "fit"):
            return
        if not (isinstance(given, BaseEstimator) and (is_classifier(given) or is_regressor(given))):
            raise InputError(
                f"{given!r} is not a scikit-learn classifier or regressor, or a model's name."
            )
        if task != ("classification" if is_classifier(given) else "regression"):
            raise InputError(f"{given!r} is not for {task}: choose another model.")

    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> FittedEstimator:
        source = self.estimator
        estimator = clone(source) if hasattr(source, "fit") else source(values)
        for name, value in estimator.get_params().items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: seed})
            elif name.endswith("decision_function_shape"):
                # An SVM's "ovo" would score pairs of classes. Its decisions are the same.
                estimator.set_params(**{name: "ovr"})
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            estimator.fit(values, outcome.xgboost_objective()[0])
        return FittedEstimator(estimator, len(outcome.classes) if outcome.has_classes else None)

    def describe(self, outcome: type[Outcome]) -> str:
        return " ".join(repr(self.estimator).split())


@dataclass(frozen=True, eq=False)
class FittedEstimator(Scorer):
    estimator: Any
    classes: int | None
    """None for a regressor."""

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        if self.classes is None:
            return np.outer(self.estimator.predict(values), POLES)
        if hasattr(self.estimator, "decision_function"):
            scores = self.estimator.decision_function(values)
            return np.outer(scores, POLES) if scores.ndim == 1 else scores
        if hasattr(self.estimator, "predict_proba"):
            return np.log(self.estimator.predict_proba(values) + VOTE_FLOOR)
        return np.eye(self.classes)[self.estimator.predict(values).astype(int)]

    @property
    def _inner(self) -> list[Any]:
        """The estimators whose outputs stand side by side."""
        several = isinstance(self.estimator, OneVsRestClassifier)
        return self.estimator.estimators_ if several else [self.estimator]

    def attribute(self, values: np.ndarray, baseline: np.ndarray) -> np.ndarray | None:
        if isinstance(self.estimator, DummyClassifier):
            return np.zeros((*values.shape, self.estimator.n_classes_), np.float32)
        if not all(isinstance(inner, LogisticRegression) for inner in self._inner):
            return None
        weights = np.vstack([inner.coef_ for inner in self._inner]).T
        weights = weights * POLES if weights.shape[1] == 1 else weights
        return LinearScorer(weights, np.zeros(1)).attribute(values, baseline)

    def differentiable(self) -> Forward | None:
        """For a radial support-vector machine or a ReLU network."""
        inner = self._inner
        if all(isinstance(e, SVC) and e.kernel == "rbf" and len(e.classes_) == 2 for e in inner):
            return _machines(inner)
        if isinstance(self.estimator, MLPClassifier) and self.estimator.activation == "relu":
            return _network(self.estimator)
        return None


def _by_class(decisions: Tensor) -> Tensor:
    return decisions * decisions.new_tensor(POLES) if decisions.shape[1] == 1 else decisions


def _machines(machines: list[SVC]) -> Forward:
    import torch

    def decision(svc: SVC, x: Tensor) -> Tensor:
        vectors, weights = x.new_tensor(svc.support_vectors_), x.new_tensor(svc.dual_coef_[0])
        distances = x.square().sum(1, keepdim=True) - 2 * x @ vectors.T + vectors.square().sum(1)
        # scikit-learn has no public name for the width that "scale" came to.
        return (-svc._gamma * distances).exp() @ weights + svc.intercept_[0]

    return lambda x, present: _by_class(torch.stack([decision(svc, x) for svc in machines], dim=1))


def _network(mlp: MLPClassifier) -> Forward:
    def scores(x: Any, present: Any) -> Any:  # Captum reads these annotations
        for depth, (weights, bias) in enumerate(zip(mlp.coefs_, mlp.intercepts_, strict=True)):
            x = (x.relu() if depth else x) @ x.new_tensor(weights) + x.new_tensor(bias)
        return (_by_class(x).softmax(dim=1) + VOTE_FLOOR).log()

    return scores
