"""The ranking of the features in gene sets."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..annotation import COLLECTIONS, GeneSets, read_gene_sets
from ..data.cohort import modalities
from ..errors import InputError, check_number, examples, warn
from ..explain.enrichment import over_representation
from ..get.records import ranked_by, symbols
from ..pp.layers import Data, writable
from .record import _indexed

TOP_SHARE = 0.1
MOST_TOP = 200
MIN_SIZE = 5
FEW_MATCHED = 0.1

type Collections = Mapping[str, Mapping[str, set[str]]]


def enrich(
    data: Data,
    gene_sets: GeneSets | None = None,
    key: str = "ensemble",
    *,
    top: int | None = None,
    names: str | None = None,
    min_size: int = MIN_SIZE,
    copy: bool = False,
) -> Data | None:
    """Test which gene sets are over-represented among each layer's best markers.

    The background is the layer's measured features that could be tested, not the genome. The
    ranking is that of :func:`attribute`, which runs this itself with the bundled sets.

    Parameters
    ----------
    data, key, copy
        As in :func:`attribute`.
    gene_sets
        ``"hallmark"`` or ``"reactome"``, which come with the package; None for both; a GMT file; or
        the members of each set by its name.
    top
        How many of a layer's names to test. None takes a tenth, and at most 200.
    names
        A column of ``var`` with the names that the sets use. None takes the features' own names or
        their gene symbols, whichever match more. Features with one name count once, at their best
        rank.
    min_size
        Skip sets with fewer measured members.

    Returns
    -------
    The copy if `copy`, else None. ``uns[key]["enrichment"]``, which
    :func:`omicweft.get.enrichment` reads, has ``layer``, ``collection``, ``gene_set``, its measured
    ``size``, the ``overlap`` with the top and the one ``expected``, ``log_odds_ratio``, ``p``,
    ``q`` (Benjamini–Hochberg, in the layer and collection), the overlapping ``features``, and
    ``matched``: the share of the layer's names that are in any set.
    ``uns[key]["enrichment_matched"]`` has that share for every layer.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 60}, n_markers=5, effect=3)
    >>> ow.tl.teminet(data, "outcome", folds=2, epochs=10, backend="python", verbose=False)
    >>> ow.tl.attribute(data, "teminet")
    >>> planted = data["rna"].var.query("marker").index
    >>> ow.tl.enrich(data, {"planted": planted, "first": data["rna"].var_names[:20]}, "teminet")
    >>> ow.get.enrichment(data, "teminet")["gene_set"][0]
    'planted'
    """
    data = writable(data, copy)
    check_number("top", 1 if top is None else top, 1, whole=True)
    check_number("min_size", min_size, 1, whole=True)
    mods = _ranked_layers(data, key)
    if names is not None and not any(names in mod.var for mod in mods.values()):
        raise InputError(f"No layer has the column {names!r} in its var.")
    collections = _read(gene_sets)
    shares = _record(data, key, collections, top, names, min_size)
    if shares is None:
        members = next(iter(next(iter(collections.values())).values()), ())
        raise InputError(
            f"No gene set has {min_size} measured members: the sets have names like "
            f"{examples(sorted(members))}, and the layers "
            f"{examples(mod.var_names[0] for mod in mods.values())}; give matching names, or lower "
            "min_size."
        )
    if max(shares.values()) < FEW_MATCHED:
        warn(f"At most {max(shares.values()):.1%} of any layer's names are in the gene sets.")
    return data if copy else None


def record_default_enrichment(data: MuData | AnnData, key: str) -> None:
    """Replace any enrichment of an earlier ranking by that in the bundled sets, if there is one."""
    for field in ("enrichment", "enrichment_matched"):
        data.uns[key].pop(field, None)
    if any((symbols(mod) != "").sum() >= MIN_SIZE for mod in _ranked_layers(data, key).values()):
        _record(data, key, _read(None), None, None, MIN_SIZE)


def _read(source: GeneSets | None) -> Collections:
    if source is None:
        return {name: read_gene_sets(name) for name in COLLECTIONS}
    return {"given" if isinstance(source, Mapping) else Path(source).name: read_gene_sets(source)}


def _ranked_layers(data: MuData | AnnData, key: str) -> dict[str, AnnData]:
    column = f"{key}_{ranked_by(data, key)[0]}"
    return {name: mod for name, mod in modalities(data).items() if column in mod.var}


def _record(
    data: MuData | AnnData,
    key: str,
    collections: Collections,
    top: int | None,
    names: str | None,
    min_size: int,
) -> dict[str, float] | None:
    """Write the tests, and return each layer's share of matched names; None if no set is tested."""
    known = set[str]().union(*(m for sets in collections.values() for m in sets.values()))
    columns = [f"{key}_{field}" for field in ranked_by(data, key)]
    tables, shares = [], {}
    for layer, mod in _ranked_layers(data, key).items():
        labels = _labels(mod, names, known)
        kept = (labels != "") & np.asarray(mod.var.get(f"{key}_tested", True))
        scores = mod.var[columns].set_axis(labels)[kept].sort_index()
        scores = scores.sort_values(columns, ascending=False, kind="stable")
        ranked = (scores[~scores.index.duplicated()] != 0).any(axis=1)
        measured = set(ranked.index)
        shares[layer] = len(measured & known) / max(len(measured), 1)
        leading = list(
            ranked.index[ranked][: top or min(math.ceil(TOP_SHARE * len(ranked)), MOST_TOP)]
        )
        for collection, sets in collections.items() if shares[layer] else ():
            there = {name: both for name in sets if len(both := sets[name] & measured) >= min_size}
            if there:
                table = over_representation(leading, len(measured), there)
                table.insert(0, "layer", layer)
                table.insert(1, "collection", collection)
                tables.append(table.assign(matched=shares[layer]))
    if not tables:
        return None
    result = pd.concat(tables).sort_values(["p", "layer", "gene_set"])
    matched = pd.DataFrame(shares.items(), columns=["layer", "matched"])
    data.uns[key].update(enrichment=_indexed(result), enrichment_matched=_indexed(matched))
    return shares


def _labels(mod: AnnData, names: str | None, known: set[str]) -> np.ndarray:
    """Each feature's name as the sets would have it; empty for none."""
    if names in mod.var:
        return mod.var[names].astype(object).fillna("").map(str).to_numpy(object)
    given = mod.var_names.map(str).to_numpy(object)
    return max(given, symbols(mod), key=lambda labels: len(known.intersection(labels)))
