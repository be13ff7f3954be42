"""Reading back what `tl.attribute` and the steps after it wrote."""

import numpy as np
import pandas as pd
from scipy import sparse

from ..data.cohort import modalities
from ..errors import InputError, check_choice, check_number, examples
from ..models import Model
from ..models.loading import restore
from .records import Data, entry, table


def layer_shares(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """A row for each layer: its share of the push on the log-odds of the patients who have it."""
    return table(data, key, "layer_shares")


def network_relevance(data: Data, key: str = "psn") -> pd.DataFrame:
    """A row for each of a PSN's network features, best first: its share of the ``relevance``.

    The modules that one method finds in one graph count together, as ``"rna:spectral"`` does.
    """
    return table(data, key, "network_relevance")


def explanation(data: Data, key: str, sample: str) -> pd.DataFrame:
    """One patient's attributions, largest first: a row for each class and feature that moves it."""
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
    """Why a fitted model predicts what it does for new patients.

    A row for each patient and each of the `n_features` that push hardest towards the predicted
    class: ``sample``, ``layer``, ``feature``, ``level`` (``high`` or ``low``, against the training
    mean) and ``attribution``, as in :func:`omicweft.tl.attribute`. For numbers and survival they
    push away from the average patient: up for one predicted above it, else down.
    """
    # Captum loads matplotlib, which no other table needs.
    from ..explain import attribution, ranking

    check_number("n_features", n_features, 1, whole=True)
    cohort = model.admit(data)
    found = attribution.attribute(model, cohort)
    return ranking.reasons(found, cohort.patients, model.assess(cohort).codes, n_features)


def panel(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """A row for each feature of the panel, in the order in which they were taken."""
    return table(data, key, "panel_features")


def panel_curve(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """A row for each panel size and metric: its held-out value, 95% interval, and if ``chosen``."""
    return table(data, key, "panel_curve")


def panel_model(data: Data, key: str = "ensemble") -> Model:
    """The model that :func:`omicweft.tl.panel` fitted, to predict with or save."""
    return restore(entry(data, key, "panel_model"))


def attention(data: Data, key: str, layer: str) -> pd.DataFrame:
    """A row for each edge, heaviest first: ``source``'s share of ``target``'s attention.

    A feature's attention to itself is left out. :func:`omicweft.io.write_graphml` saves the table.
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
    """A row for each layer and gene set, most significant first; see :func:`omicweft.tl.enrich`."""
    return table(data, key, "enrichment")
