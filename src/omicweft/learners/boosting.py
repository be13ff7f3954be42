"""Boosted trees: grown by XGBoost, and kept as arrays that any later version can read."""

import json
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..storage import stored
from ..tasks import POLES, Outcome
from .tabular import Learner, Scorer

_PATIENTS_AT_ONCE = 1024
_DEEPEST = 1000


@stored("trees")
@dataclass(frozen=True, eq=False)
class Trees(Scorer):
    """The nodes of all trees in one table. A leaf is its own left and right child."""

    roots: np.ndarray
    """Rounds × classes."""
    feature: np.ndarray
    value: np.ndarray
    """A node's threshold, or a leaf's score."""
    children: np.ndarray
    depth: int

    def __post_init__(self) -> None:
        nodes = len(self.value)
        sound = (
            self.feature.shape == (nodes,)
            and self.children.shape == (2, nodes)
            and 0 <= self.depth <= _DEEPEST
            and self.feature.min() >= 0
            and all(at.min() >= 0 and at.max() < nodes for at in (self.roots, self.children))
        )
        if not sound:
            raise ValueError("the trees' indices are not valid")

    @classmethod
    def of(cls, booster: Any, classes: int, depth: int) -> Self:
        trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"][
            "trees"
        ]
        sizes = [len(tree["left_children"]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        feature, value, left, right = (
            np.concatenate([tree[field] for tree in trees])
            for field in ("split_indices", "split_conditions", "left_children", "right_children")
        )
        children = np.where(
            left < 0, np.arange(len(left)), np.repeat(roots, sizes) + np.array([left, right])
        )
        return cls(
            roots.reshape(-1, classes),
            feature.astype(np.int32),
            value.astype(np.float32),
            children.astype(np.int32),
            depth,
        )

    def opposed(self) -> Self:
        """Trees of one score, each twice: once for each end of the scale."""
        nodes = len(self.value)
        leaf = self.children[0] == np.arange(nodes)
        return replace(
            self,
            roots=np.hstack([self.roots, self.roots + nodes]),
            feature=np.tile(self.feature, 2),
            value=(self.value * np.where(leaf, POLES[:, None], 1)).astype(np.float32).ravel(),
            children=np.hstack([self.children, self.children + nodes]),
        )

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        if self.feature.max() >= values.shape[1]:
            raise ValueError("a tree splits on a feature that is not there")
        sums = []
        for start in range(0, len(values), _PATIENTS_AT_ONCE):
            block = values[start : start + _PATIENTS_AT_ONCE].astype(np.float32)
            patient, node = np.arange(len(block))[:, None, None], self.roots[None]
            for _ in range(self.depth):
                goes_right = block[patient, self.feature[node]] >= self.value[node]
                node = self.children[goes_right.astype(np.intp), node]
            sums.append(self.value[node].sum(axis=1, dtype=float))
        return np.concatenate(sums)

    def attribute(self, values: np.ndarray, baseline: np.ndarray) -> np.ndarray:
        """Only the few features on a patient's path through a tree can change that tree's score."""
        values, baseline = values.astype(np.float32), baseline.astype(np.float32)
        shape = (*values.shape, self.roots.shape[1])
        patient, of_class = np.arange(len(values))[:, None, None], np.arange(shape[2])

        def descend(node: np.ndarray, ablated: np.ndarray | int) -> np.ndarray:
            feature = self.feature[node]
            value = np.where(feature == ablated, baseline[feature], values[patient, feature])
            return self.children[(value >= self.value[node]).astype(np.intp), node]

        path = [np.broadcast_to(self.roots, (len(values), *self.roots.shape))]
        for _ in range(self.depth):
            path.append(descend(path[-1], -1))
        asked = [self.feature[node] for node in path[:-1]]
        total = np.zeros(np.prod(shape))
        for depth, feature in enumerate(asked):
            node = path[depth]
            for _ in range(depth, self.depth):
                node = descend(node, feature)
            fall = self.value[path[-1]] - self.value[node]
            for earlier in asked[:depth]:
                fall[earlier == feature] = 0  # counted where the path first met it
            cell = (patient * shape[1] + feature) * shape[2] + of_class
            total += np.bincount(cell.ravel(), fall.ravel(), len(total))
        return total.reshape(shape).astype(np.float32)


@stored("boosting")
@dataclass(eq=False)
class Boosting(Learner):
    """Boosted trees, each shallow and on a few random features: omics repeat their signal widely.

    It also takes the parameters of :class:`Learner`.

    Parameters
    ----------
    rounds, depth, learning_rate
        XGBoost's number of rounds, ``max_depth`` and ``eta``.

    Examples
    --------
    >>> import omicweft as ow
    >>> model = ow.models.Ensemble(learners=[("trees", ow.learners.Boosting(rounds=50))])
    """

    rounds: int = 100
    depth: int = 3
    learning_rate: float = 0.08

    def booster(self, values: np.ndarray, outcome: Outcome, seed: int) -> Any:
        import xgboost

        truth, objective = outcome.xgboost_objective()
        settings = objective | {
            "max_depth": self.depth,
            "eta": self.learning_rate,
            "subsample": 0.7,
            "colsample_bytree": min(1, 3 / np.sqrt(values.shape[1])),
            "max_bin": 32,
            "nthread": 1,
            "seed": seed,
        }
        return xgboost.train(settings, xgboost.DMatrix(values, truth, nthread=1), self.rounds)

    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> Trees:
        booster = self.booster(values, outcome, seed)
        if outcome.has_classes:
            return Trees.of(booster, len(outcome.classes), self.depth)
        return Trees.of(booster, 1, self.depth).opposed()

    def describe(self, outcome: type[Outcome]) -> str:
        size = f"{self.rounds} rounds of depth {self.depth}"
        return f"boosted trees (XGBoost, {size}{outcome.terms.trees})"
