"""A small trained encoder in NumPy: loading torch and numba takes longer than scoring with it."""

from collections.abc import Mapping

import numpy as np

from .architecture import Architecture
from .graph import Graph

_MOST_EDGES = 5000
_EDGES_AT_ONCE = 2**17


def is_small(graph: Graph, plan: Architecture) -> bool:
    """Whether `logits` applies, and is about as quick as the kernel."""
    return len(plan.heads) == 1 and plan.fusion == "trust" and len(graph.indices) <= _MOST_EDGES


def logits(
    x: np.ndarray, graph: Graph, plan: Architecture, weights: Mapping[str, np.ndarray]
) -> np.ndarray:
    """What `teminet.Encoder` gives, with these `weights`, for patients × features."""
    blocks = np.array_split(x, 1 + len(x) * len(graph.indices) // _EDGES_AT_ONCE)
    hidden = np.hstack([x, np.vstack([_attended(block, graph, plan, weights) for block in blocks])])
    for at in range(0, 3 * len(plan.hidden), 3):  # each is followed by its ReLU and dropout
        hidden = np.maximum(
            hidden @ weights[f"dense.{at}.weight"].T + weights[f"dense.{at}.bias"], 0
        )
    return hidden @ weights["output.weight"].T + weights["output.bias"]


def _attended(
    x: np.ndarray, graph: Graph, plan: Architecture, weights: Mapping[str, np.ndarray]
) -> np.ndarray:
    """The attention level, reduced to one number a node."""
    gain, bias, reduction = (
        weights[name].reshape(plan.heads[0], plan.channels[0])
        for name in ("levels.0.weight", "levels.0.bias", "reductions.0")
    )
    queries, keys = (weights["levels.0.scoring"][:, :, 0] * gain).sum(axis=2)
    starts, (sources, targets) = graph.indptr[:-1], graph.edges
    neighbours, centres, reduced = x[:, sources], x[:, targets], np.zeros_like(x)
    for head, (query, key) in enumerate(zip(queries, keys, strict=True)):
        scores = query * centres + key * neighbours
        scores = np.maximum(scores, plan.slope * scores)
        attention = np.exp(scores - scores.max(axis=1, keepdims=True)).clip(1e-300)
        total = np.add.reduceat(attention, starts, axis=1)
        mean = np.add.reduceat(attention * neighbours, starts, axis=1) / total
        level = mean[..., None] * gain[head] + bias[head]
        reduced += np.maximum(level, np.expm1(np.minimum(level, 0))) @ reduction[head]
    return reduced
