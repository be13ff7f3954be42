"""One list of feature names against another."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from ._genes import gene_codes

_VERSIONED = re.compile(r"(ENS[A-Z]*\d{11}|[NX][MRP]_\d+)\.\d+(?:_\d+)?(?=$|\W|_)")
_SEPARATOR = re.compile(r"(?<=[^\W_])[-_. ](?=[^\W_])")


def match_features(
    wanted: Iterable[object], offered: Iterable[object], *, across_types: bool = True
) -> np.ndarray:
    """Find each of the `wanted` features among the `offered` ones, one to one.

    Equal names match first. What is left matches if it is equal but for an Ensembl or RefSeq
    version, then but for its separators (``hsa-let-7a``, ``hsa.let.7a``), and then if it names the
    same human gene. A name with two equally good partners has none, so order never matters.

    Parameters
    ----------
    wanted, offered
        Feature names.
    across_types
        Match symbols, earlier symbols, and Ensembl, Entrez and UniProt IDs to each other.

    Returns
    -------
    For each wanted name its position in `offered`, or -1.

    Examples
    --------
    >>> match_features(["TP53", "EGFR", "MYC"], ["ENSG00000146648.21", "7157"]).tolist()
    [1, 0, -1]
    """
    left, right = [str(name) for name in wanted], [str(name) for name in offered]
    spellings: list[Callable[[list[str]], Sequence[object] | np.ndarray]] = [
        list,
        lambda names: [_VERSIONED.sub(r"\1", name) for name in names],
        lambda names: [_SEPARATOR.sub("-", name) for name in names],
    ]
    if across_types:
        spellings += [partial(gene_codes, aliases=False), gene_codes]
    positions, free = np.full(len(left), -1), np.ones(len(right), bool)
    for spell in spellings:
        if (positions >= 0).all() or not free.any():
            break
        asking, giving = _unique(spell(left), positions < 0), _unique(spell(right), free)
        found = giving.index.get_indexer(asking.index)
        partners = giving.to_numpy()[found[found >= 0]]
        positions[asking.to_numpy()[found >= 0]], free[partners] = partners, False
    return positions


def _unique(spelled: Sequence[object] | np.ndarray, among: np.ndarray) -> pd.Series:
    """The position of each spelling that occurs just once in the mask `among`."""
    positions = pd.Series(np.arange(len(among)), pd.Index(spelled, dtype=object))[among]
    return positions[~positions.index.duplicated(keep=False) & (positions.index != -1)]
