"""Boosted trees: grown by XGBoost, and kept as arrays that any later version can read."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..storage import stored
from ..tasks import POLES, Outcome
from .tabular import Learner, Scorer

_PATHS_AT_ONCE = 2**16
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
    cover: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))
    """The weight of the training patients at each node; empty if it was not kept."""

    def __post_init__(self) -> None:
        nodes = len(self.value)
        sound = (
            self.feature.shape == (nodes,)
            and self.children.shape == (2, nodes)
            and self.cover.shape in ((0,), (nodes,))
            and (self.cover >= 0).all()
            and 0 <= self.depth <= _DEEPEST
            and self.feature.min() >= 0
            and all(at.min() >= 0 and at.max() < nodes for at in (self.roots, self.children))
        )
        if not sound:
            raise ValueError("the trees' indices are not valid")
        if len(self.cover):  # a blank goes down both sides, so a loop would multiply it without end
            nodes_at = np.arange(nodes)
            below = self.children[:, (self.children != nodes_at).any(axis=0)]
            if np.bincount(np.append(below, self.roots)).max() > 1:
                raise ValueError("a node of the trees has several parents")

    @property
    def takes_blanks(self) -> bool:
        return len(self.cover) > 0

    @classmethod
    def of(cls, booster: Any, classes: int, depth: int) -> Self:
        trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"][
            "trees"
        ]
        sizes = [len(tree["left_children"]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        names = "split_indices", "split_conditions", "left_children", "right_children"
        feature, value, left, right, cover = (
            np.concatenate([tree[name] for tree in trees]) for name in (*names, "sum_hessian")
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
            cover.astype(np.float32),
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
            cover=np.tile(self.cover, 2),
        )

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        if self.feature.max() >= values.shape[1]:
            raise ValueError("a tree splits on a feature that is not there")
        blocks = np.array_split(values, 1 + len(values) * self.roots.size // _PATHS_AT_ONCE)
        return np.concatenate([self._sums(block.astype(np.float32)) for block in blocks])

    def _sums(self, values: np.ndarray) -> np.ndarray:
        """Follow every patient down every tree. At a blank the path forks, by the cover."""
        classes, nodes = self.roots.shape[1], len(self.value)
        node, row = np.tile(self.roots.ravel(), len(values)).astype(np.intp), np.arange(len(values))
        start, share = np.repeat(row * values.shape[1], self.roots.size), np.ones(len(node))
        cell = np.tile(
            np.arange(len(values) * classes).reshape(-1, classes), len(self.roots)
        ).ravel()
        for _ in range(self.depth):
            value, parent = values.take(start + self.feature.take(node)), node
            node = self.children.take(node + nodes * (value >= self.value.take(node)))
            forks = np.flatnonzero(np.isnan(value) & (node != parent))
            if len(forks) and self.takes_blanks:
                left, right = self.children[:, parent[forks]]
                both = np.maximum(self.cover[left] + self.cover[right], 1e-30)
                to_right = share[forks] * self.cover[right] / both
                share[forks] -= to_right
                node, share = np.append(node, right), np.append(share, to_right)
                start, cell = np.append(start, start[forks]), np.append(cell, cell[forks])
        return np.bincount(cell, share * self.value.take(node)).reshape(-1, classes)

    def attribute(self, values: np.ndarray, baseline: np.ndarray) -> np.ndarray | None:
        from .tree_shap import shap_values  # scoring needs no numba

        return shap_values(self, values) if len(self.cover) else None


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
