"""Exact Shapley values of trees, which do not depend on how a feature is coded.

A feature that is left out sends the patient down both sides of its splits, in the shares of the
training patients (Lundberg et al., 2020). A leaf's worth is then a product with a factor for each
feature on its path, and a Shapley value of a product is the integral of a polynomial.
"""

from typing import Any

import numpy as np

from ..kernels import compiled


def shap_values(trees: Any, values: np.ndarray) -> np.ndarray:
    """Patients × features × classes, for `boosting.Trees` with a `cover`. A NaN gets no share."""
    nodes = np.arange(len(trees.value))
    is_leaf = trees.children[0] == nodes
    parent = np.full(len(nodes), -1)
    parent[trees.children[:, ~is_leaf]] = nodes[~is_leaf]
    of_class = np.full(len(nodes), -1)
    of_class[trees.roots] = np.arange(trees.roots.shape[1])
    points, weights = np.polynomial.legendre.leggauss(trees.depth // 2 + 1)
    shares = np.zeros((values.shape[1], trees.roots.shape[1], len(values)), np.float32)
    _add_leaves(
        shares,
        np.ascontiguousarray(values.T, np.float32),
        np.flatnonzero(is_leaf),
        parent,
        of_class,
        trees.feature.astype(np.intp),
        trees.value.astype(np.float32),
        trees.children.astype(np.intp),
        trees.cover.astype(float),
        (points + 1) / 2,
        weights / 2,
    )
    return shares.transpose(2, 0, 1)


@compiled()
def _add_leaves(
    shares: np.ndarray,
    values: np.ndarray,
    leaves: np.ndarray,
    parent: np.ndarray,
    of_class: np.ndarray,
    feature: np.ndarray,
    value: np.ndarray,
    children: np.ndarray,
    cover: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
) -> None:
    most, patients = 2 * len(points), values.shape[1]
    # For each feature on the path: the share that reaches the leaf without it, and with it.
    asked, without, given = np.empty(most, np.intp), np.empty(most), np.empty((most, patients))
    term = np.empty(patients)
    for leaf in leaves:
        node, count = leaf, 0
        for _ in range(most):
            split = parent[node]
            if split < 0:
                break
            at = 0
            while at < count and asked[at] != feature[split]:
                at += 1
            if at == count:
                asked[at], without[at], count = feature[split], 1.0, count + 1
                given[at] = 1.0
            share = cover[node] / max(cover[children[0, split]] + cover[children[1, split]], 1e-30)
            without[at] *= share
            for i in range(patients):
                x = values[feature[split], i]
                follows = (x >= value[split]) == (node == children[1, split])
                given[at, i] *= share if np.isnan(x) else (1.0 if follows else 0.0)
            node = split
        if of_class[node] < 0:
            continue
        for at in range(count):
            for k in range(len(points)):
                for i in range(patients):
                    term[i] = weights[k] * value[leaf] * (given[at, i] - without[at])
                for other in range(count):
                    if other != at:
                        for i in range(patients):
                            gain = given[other, i] - without[other]
                            term[i] *= without[other] + points[k] * gain
                for i in range(patients):
                    shares[asked[at], of_class[node], i] += term[i]
