"""The compiled loop that boosts trees with random cuts. All scores share each tree's splits.

A tree is a heap: the root is node 1, and node i has the children 2i and 2i + 1.
"""

import numpy as np

from ..kernels import compiled

IDENTITY, SOFTMAX, EXPONENTIAL = range(3)
CUTS = 3
"""Tried for each feature at each node."""
_SUBSAMPLE = 0.7
_INWARDS = np.float32(0.9)
"""Moves a cut towards the mean, so that tied values are split from the rest in either coding."""
_FAST = {"reassoc", "contract", "nsz"}

Array = np.ndarray


@compiled(nogil=True, fastmath=_FAST)
def boost(
    columns: Array,
    observed: Array,
    expected: Array,
    link: int,
    settings: tuple[int, float, float, float],
    rng: np.random.Generator,
    trees: tuple[Array, Array, Array, Array],
) -> None:
    """Fill `trees`: rounds × nodes of feature (-1 at first), cut, cover, and a step for each score.

    `columns` is features × patients. `expected` is the mean of `observed` at scores of 0. The
    `settings` are the features of a tree, the learning rate, the leaves' penalty and least weight.
    """
    (width, rate, penalty, lightest), (features, cuts, covers, steps) = settings, trees
    patients, outputs = observed.shape
    scores = np.zeros((patients, outputs))
    # For each patient: the gradients, their mean curvature, and each one's own.
    moments = np.empty((patients, 2 * outputs + 1), np.float32)
    block, at = np.empty((patients, width), np.float32), np.empty(patients, np.intp)
    members, total = np.empty(patients, np.intp), np.empty(2 * outputs + 1)
    for tree in range(len(features)):
        _differentiate(scores, observed, expected, link, moments)
        chosen = (rng.random(width) * len(columns)).astype(np.intp)
        for j in range(width):
            column = columns[chosen[j]]
            for i in range(patients):
                block[i, j] = column[i]
        sampled = rng.random(patients) < _SUBSAMPLE
        at[:] = 1
        for node in range(1, features.shape[1]):
            count, total[:] = 0, 0.0
            for i in range(patients):
                if sampled[i] and at[i] == node:  # type: ignore[index]
                    members[count], count = i, count + 1
                    for k in range(len(total)):
                        total[k] += moments[i, k]
            covers[tree, node] = count
            for k in range(outputs):
                steps[tree, node, k] = rate * total[k] / (total[outputs + 1 + k] + penalty)
            if 2 * node >= features.shape[1] or total[outputs] < 2 * lightest:
                continue
            best, cut = _split(block, moments, members[:count], total, penalty, lightest, rng)
            if best >= 0:
                features[tree, node], cuts[tree, node] = chosen[best], cut
                for i in range(patients):
                    if at[i] == node:
                        at[i] = 2 * node + (block[i, best] >= cut)
        for i in range(patients):
            for k in range(outputs):
                scores[i, k] += steps[tree, at[i], k]


@compiled(fastmath=_FAST)
def _differentiate(
    scores: Array, observed: Array, expected: Array, link: int, moments: Array
) -> None:
    patients, outputs = scores.shape
    means = np.empty(outputs)
    for i in range(patients):
        total = 0.0
        for k in range(outputs):
            means[k] = scores[i, k] if link == IDENTITY else expected[i, k] * np.exp(scores[i, k])
            total += means[k]
        moments[i, outputs] = 0
        for k in range(outputs):
            mean = means[k] / total if link == SOFTMAX else means[k]
            curvature = 2 * mean * (1 - mean) if link == SOFTMAX else mean
            curvature = 1.0 if link == IDENTITY else curvature
            moments[i, k], moments[i, outputs + 1 + k] = observed[i, k] - mean, curvature
            moments[i, outputs] += curvature / outputs


@compiled(fastmath=_FAST, error_model="numpy")
def _split(
    block: Array,
    moments: Array,
    members: Array,
    total: Array,
    penalty: float,
    lightest: float,
    rng: np.random.Generator,
) -> tuple[int, np.float32]:
    """The column of `block` and the cut that gain most; -1 if none gains."""
    width, outputs = block.shape[1], len(total) // 2
    cuts, right = np.empty(width, np.float32), np.empty((outputs + 1, width), np.float32)
    gains, weight = np.empty(width), total[outputs]
    best, best_cut, most = -1, np.float32(0), 1e-9
    for k in range(outputs):
        most += total[k] ** 2 / (weight + penalty)
    for _ in range(CUTS):
        one = block[members[int(rng.random() * len(members))]]
        other = block[members[int(rng.random() * len(members))]]
        for j in range(width):
            cuts[j] = (one[j] + other[j]) * (_INWARDS / np.float32(2))
        right[:] = 0
        for i in members:
            for k in range(outputs + 1):
                moment = moments[i, k]
                for j in range(width):
                    right[k, j] += moment * np.float32(block[i, j] >= cuts[j])
        gains[:] = 0
        for k in range(outputs):
            for j in range(width):
                gains[j] += right[k, j] ** 2 / (right[outputs, j] + penalty)
                gains[j] += (total[k] - right[k, j]) ** 2 / (weight - right[outputs, j] + penalty)
        for j in range(width):
            # The margin keeps rounding from deciding between features that split alike.
            if gains[j] > most * (1 + 1e-5) and lightest <= right[outputs, j] <= weight - lightest:
                best, best_cut, most = j, cuts[j], gains[j]
    return best, best_cut
