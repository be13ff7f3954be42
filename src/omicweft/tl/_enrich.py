"""The ranking of the features in the user's gene sets."""

import math

import pandas as pd
from anndata import AnnData

from ..data.cohort import modalities
from ..errors import InputError, check_number, examples, warn
from ..explain.enrichment import GeneSets, over_representation, read_sets
from ..get.records import ranked_by
from ..pp.layers import Data, writable
from .record import _indexed

TOP_SHARE = 0.1
MOST_TOP = 200
FEW_MATCHED = 0.1


def enrich(
    data: Data,
    gene_sets: GeneSets,
    key: str = "ensemble",
    *,
    top: int | None = None,
    names: str | None = None,
    min_size: int = 5,
    copy: bool = False,
) -> Data | None:
    """Test which gene sets are over-represented among each layer's most important features.

    The background is the layer's measured features, not the genome. It needs the ``enrich``
    extra, and the ranking from :func:`attribute`.

    Parameters
    ----------
    data, key, copy
        As in :func:`attribute`.
    gene_sets
        A GMT file, or the members of each set by its name.
    top
        How many of a layer's names to test. None takes a tenth, and at most 200.
    names
        A column of ``var`` with the names that the sets use, such as symbols for Ensembl IDs, in
        the layers that have it. Features with one name count once, at their best rank.
    min_size
        Skip sets with fewer measured members.

    Returns
    -------
    The copy if `copy`, else None. ``uns[key]["enrichment"]``, which
    :func:`omicweft.get.enrichment` reads, has ``layer``, ``gene_set``, its measured ``size``, the
    ``overlap`` with the top and the one ``expected``, ``log_odds_ratio``, ``p``, ``q``
    (Benjamini–Hochberg, in the layer), the overlapping ``features``, and ``matched``: the share
    of the layer's names that are in any set. ``uns[key]["enrichment_matched"]`` has that share
    for every layer.
    """
    data = writable(data, copy)
    check_number("top", 1 if top is None else top, 1, whole=True)
    check_number("min_size", min_size, 1, whole=True)
    columns = [f"{key}_{field}" for field in ranked_by(data, key)]
    mods = {name: mod for name, mod in modalities(data).items() if columns[0] in mod.var}
    if names is not None and not any(names in mod.var for mod in mods.values()):
        raise InputError(f"No layer has the column {names!r} in its var.")
    sets = read_sets(gene_sets)
    known = set().union(*sets.values())
    tables, shares, seen = [], {}, []
    for layer, mod in mods.items():
        used = _ranking(mod, columns, names)
        measured = set(used.index)
        shares[layer] = len(measured & known) / max(len(measured), 1)
        seen += list(used.index[:1])
        own = {name: both for name in sets if len(both := sets[name] & measured) >= min_size}
        count = top or min(math.ceil(TOP_SHARE * len(used)), MOST_TOP)
        if own:
            table = over_representation(list(used.index[used][:count]), measured, own)
            table.insert(0, "layer", layer)
            tables.append(table.assign(matched=shares[layer]))
    if not tables:
        raise InputError(
            f"No gene set has {min_size} measured members: the sets have names like "
            f"{examples(sorted(known))}, and the layers {examples(seen)}; give matching names, "
            "or lower min_size."
        )
    if max(shares.values()) < FEW_MATCHED:
        warn(f"At most {max(shares.values()):.1%} of any layer's names are in the gene sets.")
    result = pd.concat(tables).sort_values(["p", "layer", "gene_set"])
    matched = pd.DataFrame(shares.items(), columns=["layer", "matched"])
    data.uns[key].update(enrichment=_indexed(result), enrichment_matched=_indexed(matched))
    return data if copy else None


def _ranking(mod: AnnData, columns: list[str], names: str | None) -> pd.Series:
    """For each distinct name, best first: whether the model uses it."""
    labels = mod.var[names] if names in mod.var else mod.var_names.to_series()
    scores = mod.var[columns][labels.notna().to_numpy()].set_axis(list(map(str, labels.dropna())))
    scores = scores.sort_index().sort_values(columns, ascending=False, kind="stable")
    return (scores[~scores.index.duplicated()] != 0).any(axis=1)
