"""The functions of `wgcna_python`, computed by the WGCNA package itself."""

from collections.abc import Iterator

import numpy as np

from . import rbridge
from .scale_free import FLAT

_BLOCK_CELLS = 2**22

# WGCNA forces a garbage collection in each call, which takes far longer than a small network
# does, and opens R's debugger if connectivities are all equal. Private copies of its functions
# find these names first; the package itself is left as it is.
_PRIVATE = f"""
    scope <- new.env(parent = wgcna)
    scope$gc <- scope$collectGarbage <- scope$browser <- function(...) NULL
    private <- function(f) `environment<-`(f, scope)
    fit <- private(wgcna$scaleFreeFitIndex)
    scope$scaleFreeFitIndex <- function(k, ...) {{
        if (diff(range(k)) > {FLAT} * max(k)) return(fit(k, ...))
        list(Rsquared.SFT = -Inf, slope.SFT = NA, truncatedExponentialAdjRsquared = NA)
    }}
"""

_FIT = f"""function(wgcna, x, powers, network, correlation, block) {{
    {_PRIVATE}
    # Compiling the body of WGCNA's loop anew in each call costs more than it saves.
    jit <- compiler::enableJIT(0)
    on.exit(compiler::enableJIT(jit))
    table <- data.matrix(private(wgcna$pickSoftThreshold)(
        x, powerVector = powers, networkType = network, corFnc = wgcna[[correlation]],
        blockSize = block
    )$fitIndices)
    replace(table, !is.finite(table), NaN)
}}"""

_ADJACENCY = """function(wgcna, x, power, network, correlation, block) {
    as.matrix(wgcna$adjacency(
        x, selectCols = if (block < ncol(x)) seq_len(block),
        type = network, power = power, corFnc = wgcna[[correlation]]
    ))
}"""

_OVERLAP = f"""function(wgcna, x, power, network, correlation) {{
    {_PRIVATE}
    adjacency <- wgcna$adjacency(x, type = network, power = power, corFnc = wgcna[[correlation]])
    private(wgcna$TOMsimilarity)(adjacency, verbose = 0)
}}"""

_FUNCTIONS = {"pearson": "cor", "bicor": "bicor"}


def _block(n_features: int) -> int:
    return min(n_features, max(2, _BLOCK_CELLS // n_features))


def fit_rows(values: np.ndarray, powers: np.ndarray, network: str, correlation: str) -> np.ndarray:
    """``pickSoftThreshold``'s table."""
    block = _block(values.shape[1])
    return rbridge.call("WGCNA", _FIT, values, powers, network, _FUNCTIONS[correlation], block)


def adjacency_strips(
    values: np.ndarray, power: float, network: str, correlation: str
) -> Iterator[np.ndarray]:
    """``adjacency``, a few rows at a time, each strip from its diagonal rightwards."""
    block = _block(values.shape[1])
    for start in range(0, values.shape[1], block):
        settings = power, network, _FUNCTIONS[correlation], block
        yield rbridge.call("WGCNA", _ADJACENCY, values[:, start:], *settings).T


def overlap_strips(
    values: np.ndarray, power: float, network: str, correlation: str
) -> Iterator[np.ndarray]:
    """``TOMsimilarity``, in one strip: it needs the whole adjacency."""
    yield rbridge.call("WGCNA", _OVERLAP, values, power, network, _FUNCTIONS[correlation])
