"""Boosted trees: grown by XGBoost, and kept as arrays that any later version can read."""

import json
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata

from ..storage import stored
from ..tasks import POLES, Labels, Numbers, Outcome

_PATIENTS_AT_ONCE = 1024
_DEEPEST = 1000


@stored("trees")
@dataclass(frozen=True, eq=False)
class Trees:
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
            and all(own.min() >= 0 and own.max() < nodes for own in (self.roots, self.children))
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

    def scores(self, values: np.ndarray) -> np.ndarray:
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


@dataclass(frozen=True)
class Boosting:
    """Shallow trees, each on a few random features: omics layers repeat their signal widely."""

    rounds: int = 100
    depth: int = 3
    learning_rate: float = 0.08

    def booster(self, values: np.ndarray, outcome: Outcome, seed: int) -> Any:
        import xgboost

        truth, objective = _objective(outcome)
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
        if isinstance(outcome, Labels):
            return Trees.of(booster, len(outcome.classes), self.depth)
        return Trees.of(booster, 1, self.depth).opposed()


def _objective(outcome: Outcome) -> tuple[np.ndarray, dict[str, Any]]:
    """XGBoost's form of the outcome. Each base score starts the sum of the trees at 0."""
    if isinstance(outcome, Labels):
        classes = len(outcome.classes)
        return outcome.codes, {"objective": "multi:softprob", "num_class": classes, "base_score": 0}
    if isinstance(outcome, Numbers):
        return outcome.standard, {"objective": "reg:squarederror", "base_score": 0}
    # A negative time marks censoring, which a time of 0 could not show. Only the order counts.
    signed = rankdata(outcome.time, "dense") * np.where(outcome.event, 1, -1)
    return signed, {"objective": "survival:cox", "base_score": 1}
