"""Reading back what `tl.attribute` and the steps after it wrote."""

import numpy as np
import pandas as pd
from scipy import sparse

from ..data.cohort import modalities
from ..errors import InputError, check_choice, check_number, examples
from ..models import Model
from .records import Data, entry, table


def layer_shares(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """Tabulate how much each layer moves the model's predictions.

    Parameters
    ----------
    data, key
        As in :func:`biomarkers`.

    Returns
    -------
    A row for each ``layer``: its ``share`` of the push on the patients who have it.

    Examples
    --------
    >>> ow.get.layer_shares(mdata)  # doctest: +SKIP
    """
    return table(data, key, "layer_shares")


def network_relevance(data: Data, key: str = "psn") -> pd.DataFrame:
    """Tabulate how much a PSN relies on each measure of its patient networks.

    Parameters
    ----------
    data, key
        As in :func:`biomarkers`.

    Returns
    -------
    A row for each ``feature`` of the networks, best first, with its share of the ``relevance``. The
    modules that one method finds in one graph count together, as ``"rna:spectral"`` does.

    Examples
    --------
    >>> ow.get.network_relevance(mdata, "psn")  # doctest: +SKIP
    """
    return table(data, key, "network_relevance")


def explanation(data: Data, key: str, sample: str) -> pd.DataFrame:
    """Tabulate how each feature moved one patient's prediction.

    Parameters
    ----------
    data, key
        As in :func:`biomarkers`.
    sample
        The patient's ID.

    Returns
    -------
    A row for each ``layer``, ``feature`` and ``class``, with the largest ``attribution`` first.

    Examples
    --------
    >>> ow.get.explanation(mdata, "ensemble", "TCGA-OR-A5J1")  # doctest: +SKIP
    """
    entry(data, key, "attribution")
    classes = np.asarray(entry(data, key, "classes"))
    if sample not in data.obs_names:
        raise InputError(
            f"There is no patient {sample!r}: IDs are like {examples(data.obs_names)}."
        )
    suffixes = [f"_{k}" for k in range(len(classes))] if len(classes) > 2 else [""]
    rows = []
    for name, mod in modalities(data).items():
        if sample in mod.obs_names and f"{key}_attribution" in mod.layers:
            at = [mod.obs_names.get_loc(sample)]
            each = [sparse.csr_array(mod.layers[f"{key}_attribution{s}"][at]) for s in suffixes]
            values = sparse.vstack(each if len(classes) > 2 else [-each[0], each[0]]).toarray()
            rows += [
                (name, mod.var_names[j], label, float(value))
                for j in np.flatnonzero(values.any(axis=0))
                for label, value in zip(classes.tolist(), values[:, j], strict=True)
            ]
    rows.sort(key=lambda row: -abs(row[3]))
    return pd.DataFrame(rows, columns=["layer", "feature", "class", "attribution"])


def reasons(data: Data, model: Model, n_features: int = 5) -> pd.DataFrame:
    """Say why a fitted model predicts what it does for new patients.

    Parameters
    ----------
    data
        A MuData or an AnnData of the patients.
    model
        A fitted model.
    n_features
        How many reasons to give for each patient.

    Returns
    -------
    A row for each patient and each of the features that push hardest towards the predicted class:
    ``sample``, ``layer``, ``feature``, ``level`` (``high`` or ``low``, against the training mean)
    and ``attribution``, as in :func:`omicweft.tl.attribute`. For numbers and survival they push
    away from the average patient: up for one predicted above it, else down.

    Examples
    --------
    >>> ow.get.reasons(new, ow.load("model.omicweft"))  # doctest: +SKIP
    """
    # Captum loads matplotlib, which no other table needs.
    from ..explain import attribution, ranking

    check_number("n_features", n_features, 1, whole=True)
    cohort = model.admit(data)
    found = attribution.attribute(model, cohort)
    return ranking.reasons(found, cohort.patients, model.assess(cohort).codes, n_features)


def attention(data: Data, key: str, layer: str) -> pd.DataFrame:
    """Tabulate the attention between one layer's features in TEMINET.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.attention`.
    key
        The model's key.
    layer
        The layer's name.

    Returns
    -------
    A row for each edge, heaviest first, whose ``weight`` is ``source``'s share of ``target``'s
    attention. A feature's attention to itself is left out. :func:`omicweft.io.write_graphml` saves
    the table.

    Examples
    --------
    >>> ow.get.attention(mdata, "ensemble", "rna")  # doctest: +SKIP
    """
    entry(data, key, "attention")
    mods = {n: mod for n, mod in modalities(data).items() if f"{key}_attention" in mod.varp}
    check_choice("layer", layer, mods)
    names = mods[layer].var_names.to_numpy(dtype=object)
    edges = sparse.coo_array(mods[layer].varp[f"{key}_attention"])
    frame = pd.DataFrame(
        {"source": names[edges.col], "target": names[edges.row], "weight": edges.data}
    )
    return frame[edges.row != edges.col].sort_values(
        ["weight", "source", "target"], ascending=[False, True, True], ignore_index=True
    )


def enrichment(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """Tabulate the gene sets that are over-represented among the best markers.

    Parameters
    ----------
    data, key
        As in :func:`biomarkers`.

    Returns
    -------
    A row for each layer and gene set, most significant first, with the columns that
    :func:`omicweft.tl.enrich` lists.

    Examples
    --------
    >>> ow.get.enrichment(mdata).query("q < 0.05")  # doctest: +SKIP
    """
    return table(data, key, "enrichment")
