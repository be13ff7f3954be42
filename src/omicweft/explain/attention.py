"""TEMINET's attention weights, which its kernel never stores."""

from collections.abc import Iterator
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse

from ..learners.teminet import TeminetMember
from ..preprocessing.pipeline import Inputs
from .fitted import HeldOutModel


def edge_weights(encoder: Any, values: np.ndarray) -> Iterator[np.ndarray]:
    """For each level, one patient's heads × edges, in the order of the graph's rows."""
    state = values[:, None].astype(np.float32)
    for level in encoder.levels:
        graph, heads = level.graph, level.heads
        weight, scoring, bias = (
            level.get_parameter(name).detach().numpy() for name in ("weight", "scoring", "bias")
        )
        mapped = (state @ weight.T).reshape(graph.nodes, heads, -1).swapaxes(0, 1)
        queries, keys = np.einsum("hnc,shc->shn", mapped, scoring[:, :, 0])
        spread = partial(np.repeat, repeats=graph.degrees, axis=1)
        scores = spread(queries) + keys.take(graph.indices, axis=1)
        scores = np.maximum(scores, level.slope * scores)
        weights = np.exp(scores - spread(np.maximum.reduceat(scores, graph.indptr[:-1], axis=1)))
        weights /= spread(np.add.reduceat(weights, graph.indptr[:-1], axis=1))
        yield weights
        each = zip(weights, mapped, strict=True)
        state = np.hstack([sparse.csr_array((w, graph.indices, graph.indptr)) @ x for w, x in each])
        state = state + bias
        state = np.where(state > 0, state, np.expm1(np.minimum(state, 0)))


def attention_graph(
    fitted: HeldOutModel, learner: int, layer: str, features: pd.Index, level: int | None
) -> sparse.csr_matrix:
    """Attending × attended `features`: the mean over heads and held-out training patients.

    A row sums to 1, or to 0 for a feature that no member has.
    """
    total = sparse.csr_matrix((len(features), len(features)))
    for model, rows in fitted.folds():
        member = cast(TeminetMember, model.fit_.learners[learner].members[0])
        if layer not in member.pipelines:
            continue
        at, pipeline = list(member.pipelines).index(layer), member.pipelines[layer]
        [values] = Inputs.of(fitted.cohort.take(fitted.trained[rows]), {layer: pipeline}).observed
        edges = member.graphs[at].graph.edges
        summed = np.zeros(edges.shape[1])
        for patient in values:
            levels = list(edge_weights(member.network.encoders[at], patient))
            for weights in levels if level is None else [levels[level - 1]]:
                summed += weights.mean(axis=0)
        sources, targets = features.get_indexer(pipeline.feature_names_out)[edges]
        kept = (sources >= 0) & (targets >= 0)
        total += sparse.csr_matrix((summed[kept], (targets[kept], sources[kept])), total.shape)
    sums = np.asarray(total.sum(axis=1)).ravel()
    return sparse.csr_matrix(sparse.diags(1 / np.where(sums > 0, sums, 1)) @ total)
