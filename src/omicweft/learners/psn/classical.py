"""The classical learners, with or without recursive feature elimination."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFECV
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from ...storage import stored
from ...tasks import POLES, Outcome
from ...tasks.study import Fold
from ..boosting import Trees
from ..logistic import logistic
from ..ridge import LinearScorer, Ridge
from ..tabular import Scorer

ESTIMATORS = {
    "svm": LinearSVC(C=0.01, class_weight="balanced"),
    "random_forest": RandomForestClassifier(100, min_samples_leaf=3, class_weight="balanced"),
    "logistic": logistic(0.1, class_weight="balanced", max_iter=500),
    "tree": DecisionTreeClassifier(max_depth=4, min_samples_leaf=3, class_weight="balanced"),
}
SMOOTHING = 0.02
"""Added to the trees' class shares: a pure leaf proves no certainty."""
_FOREST_STEP = 0.1


@stored("psn.forest")
@dataclass(frozen=True, eq=False)
class Forest(Scorer):
    """scikit-learn's trees as arrays: each once for each class, with that class's shares."""

    trees: Trees

    @classmethod
    def of(cls, grown: Sequence[Any]) -> Self:
        roots, features, values, children, start = [], [], [], [], 0
        for tree in (own.tree_ for own in grown):
            leaf, nodes = tree.children_left < 0, np.arange(tree.node_count)
            # There, what exceeds a double goes right; here, what reaches a single does.
            single = tree.threshold.astype(np.float32)
            threshold = np.where(single > tree.threshold, single, np.nextafter(single, np.inf))
            for shares in tree.value[:, 0].T:
                roots.append(start)
                features.append(np.maximum(tree.feature, 0))
                values.append(np.where(leaf, shares / len(grown), threshold))
                children.append(
                    start + np.where(leaf, nodes, [tree.children_left, tree.children_right])
                )
                start += tree.node_count
        return cls(
            Trees(
                np.reshape(roots, (len(grown), -1)),
                np.concatenate(features).astype(np.int32),
                np.concatenate(values).astype(np.float32),
                np.hstack(children).astype(np.int32),
                max(own.get_depth() for own in grown),
            )
        )

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        return np.log(self.trees.decision_function(values) + SMOOTHING)


def as_arrays(fitted: Any) -> Scorer:
    """One of the `ESTIMATORS`, in a form that can be stored."""
    if not hasattr(fitted, "coef_"):
        return Forest.of(getattr(fitted, "estimators_", [fitted]))
    spread = POLES[None] if len(fitted.coef_) == 1 else np.eye(len(fitted.coef_))
    return LinearScorer(fitted.coef_.T @ spread, fitted.intercept_ @ spread)


@stored("psn.classical")
@dataclass(frozen=True)
class Classical:
    name: str
    eliminate: bool

    def fit(
        self, values: np.ndarray, outcome: Outcome, folds: Sequence[Fold], seed: int
    ) -> tuple[Scorer, np.ndarray]:
        """The fitted learner, and a mask of the features that it takes."""
        if self.name == "ridge":
            return Ridge(2).fit(values, outcome, seed), np.ones(values.shape[1], bool)
        codes = outcome.array
        estimator = clone(ESTIMATORS[self.name]).set_params(random_state=seed)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            if not (self.eliminate and folds and values.shape[1] > 1):
                return as_arrays(estimator.fit(values, codes)), np.ones(values.shape[1], bool)
            # A forest for each feature and fold would take minutes.
            step = _FOREST_STEP if self.name == "random_forest" else 1
            search = RFECV(estimator, step=step, cv=folds, scoring=_merit).fit(values, codes)
        return as_arrays(search.estimator_), search.support_


def _merit(fitted: Any, values: np.ndarray, codes: np.ndarray) -> float:
    """Minus the class-weighted Brier score, which ties far less often than accuracy."""
    proba = softmax(as_arrays(fitted).decision_function(values), axis=1)
    errors = np.square(proba - (fitted.classes_ == codes[:, None])).sum(axis=1)
    return -float(np.average(errors, weights=1 / np.bincount(codes)[codes]))
