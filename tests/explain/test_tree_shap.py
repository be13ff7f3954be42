from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest

from omicweft.learners.tree_shap import shap_values

FEATURES = 4


def random_trees(rng, depth, rounds=3, classes=2):
    feature, value, children, cover = [], [], [], []

    def grow(left, weight):
        node = len(value)
        feature.append(rng.integers(FEATURES))
        value.append(rng.normal())
        cover.append(weight)
        children.append((node, node))
        if left and rng.random() < 0.85:
            share = rng.uniform(0.1, 0.9)
            children[node] = grow(left - 1, weight * share), grow(left - 1, weight * (1 - share))
        return node

    roots = np.array([[grow(depth, 50.0) for _ in range(classes)] for _ in range(rounds)])
    return SimpleNamespace(
        roots=roots,
        feature=np.array(feature),
        value=np.array(value, np.float32),
        children=np.array(children).T,
        cover=np.array(cover),
        depth=depth,
    )


def expected(trees, node, x):
    sides = trees.children[:, node]
    if sides[0] == node:
        return trees.value[node]
    if np.isnan(asked := x[trees.feature[node]]):
        return np.average([expected(trees, side, x) for side in sides], weights=trees.cover[sides])
    return expected(trees, sides[int(asked >= trees.value[node])], x)


def by_definition(trees, x):
    def score(known):
        seen = np.where(np.isin(np.arange(FEATURES), known), x, np.nan)
        return np.sum([[expected(trees, root, seen) for root in row] for row in trees.roots], 0)

    shares, orders = np.zeros((FEATURES, 2)), list(permutations(range(FEATURES)))
    for order in orders:
        shares[list(order)] += np.diff([score(order[:k]) for k in range(FEATURES + 1)], axis=0)
    return shares / len(orders)


@pytest.mark.parametrize("depth", [1, 2, 3, 5])
def test_the_values_are_shapleys(depth):
    rng = np.random.default_rng(depth)
    trees, values = random_trees(rng, depth), rng.normal(size=(3, FEATURES))
    values[0, 1] = np.nan
    found = shap_values(trees, values)
    np.testing.assert_allclose(found, [by_definition(trees, x) for x in values], atol=1e-5)
    assert not found[0, 1].any()
