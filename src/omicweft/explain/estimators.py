"""What is known of scikit-learn's estimators, which spares ablating them feature by feature."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from torch import Tensor

from ..learners.ridge import LinearScorer
from ..models._comparators import VOTE_FLOOR
from ..nn.training import tensor


def _unwrapped(scorer: object) -> list[Any]:
    """The estimators behind a scorer, whose outputs stand side by side."""
    estimator = getattr(scorer, "estimator", None)
    return estimator.estimators_ if isinstance(estimator, OneVsRestClassifier) else [estimator]


def _by_class(decisions: Tensor) -> Tensor:
    return decisions * tensor(np.array([-0.5, 0.5])) if decisions.shape[1] == 1 else decisions


def linear_weights(scorer: object) -> np.ndarray | None:
    """Features × classes, if the scores are linear."""
    if isinstance(scorer, LinearScorer):
        return scorer.weights
    estimators = _unwrapped(scorer)
    if isinstance(first := estimators[0], DummyClassifier):
        return np.zeros((first.n_features_in_, first.n_classes_))
    if all(isinstance(own, LogisticRegression) for own in estimators):
        return _by_class(tensor(np.vstack([own.coef_ for own in estimators]).T)).numpy()
    return None


def twin(scorer: object) -> Callable[[Tensor, Tensor], Tensor] | None:
    """The same scores in torch, for a radial support-vector machine or a ReLU network."""
    estimators = _unwrapped(scorer)
    if all(isinstance(e, SVC) and e.kernel == "rbf" and len(e.classes_) == 2 for e in estimators):
        machines = [_machine(own) for own in estimators]
        return lambda x, present: _by_class(torch.stack([own(x) for own in machines], dim=1))
    network = getattr(scorer, "estimator", None)
    if isinstance(network, MLPClassifier) and network.activation == "relu":
        return _network(network)
    return None


def _machine(svc: SVC) -> Callable[[Tensor], Tensor]:
    vectors, weights = tensor(svc.support_vectors_), tensor(svc.dual_coef_[0])
    lengths = vectors.square().sum(dim=1)

    def decision(x: Tensor) -> Tensor:
        distances = x.square().sum(dim=1, keepdim=True) - 2 * x @ vectors.T + lengths
        # scikit-learn has no public name for the width that "scale" came to.
        return torch.exp(-svc._gamma * distances) @ weights + svc.intercept_[0]

    return decision


def _network(mlp: MLPClassifier) -> Callable[[Tensor, Tensor], Tensor]:
    layers = [(tensor(w), tensor(b)) for w, b in zip(mlp.coefs_, mlp.intercepts_, strict=True)]

    def scores(x: Tensor, present: Tensor) -> Tensor:
        for depth, (weights, bias) in enumerate(layers):
            x = (x.relu() if depth else x) @ weights + bias
        return torch.log(_by_class(x).softmax(dim=1) + VOTE_FLOOR)

    return scores
