"""How the leading markers of different layers go together."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ..data.cohort import modalities
from ..errors import InputError, check_number
from ._markers import biomarkers
from .measurements import outcomes, z_scores
from .records import Data, remembered

_CANDIDATES = 10
"""A layer takes part if it has a marker among this many times `n_features`."""
_FEWEST_PAIRED = 8


@remembered
def _leading(data: Data, key: str, n_features: int) -> pd.DataFrame:
    """Labelled patients × (layer, feature), as z-scores. Layers take turns to give their best."""
    check_number("n_features", n_features, 2, whole=True)
    ranking = biomarkers(data, key).dropna(subset="higher_in").head(_CANDIDATES * n_features)
    ranking = ranking.drop_duplicates(["layer", "feature"])
    turns = ranking.groupby("layer").cumcount().to_numpy()
    chosen = ranking.iloc[np.argsort(turns, kind="stable")[:n_features]]
    if len(chosen) < 2:
        raise InputError(f"{key!r} uses fewer than two features, so there is nothing to relate.")
    frames = {}
    for layer, features in chosen.groupby("layer")["feature"]:
        var = modalities(data)[layer].var
        # Of features with one name, the best ranked is meant.
        best_first = np.argsort(-var[f"{key}_importance"].to_numpy(), kind="stable")
        columns = pd.Series(best_first, var.index[best_first])
        columns = columns[~columns.index.duplicated()][features].to_numpy()
        frames[layer] = z_scores(data, key, layer, columns).set_axis(features, axis=1)
    values = pd.concat(frames, axis=1, names=["layer", "feature"]).sort_index()
    return values[values.index.isin(outcomes(data, key).index)]


def marker_heatmap(
    data: Data, key: str = "ensemble", *, n_features: int = 30, n_patients: int = 500
) -> pd.DataFrame:
    """Cluster the patients and the leading markers of all layers, for a heatmap.

    The layers take turns to give their best marker. Both ways are clustered by Ward's method,
    with a missing value at the mean. The markers were chosen with these patients' outcomes, so
    the classes look further apart than they would in new patients.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.attribute`.
    key
        The model's key.
    n_features
        How many markers to take, at most.
    n_patients
        Of more labelled patients than this, a fixed random sample is taken.

    Returns
    -------
    A row for each ``sample`` (with its ``outcome``) and each marker (``layer``, ``feature``). The
    ``value`` is a z-score after the layer's transform (within any batches), or NaN.
    ``patient_order`` and ``marker_order`` count from 0 along the dendrograms, and
    ``patient_height`` and ``marker_height`` say where each leaf joins the next.

    Examples
    --------
    >>> table = ow.get.marker_heatmap(mdata)  # doctest: +SKIP
    >>> table.pivot(index="marker_order", columns="patient_order", values="value")  # doctest: +SKIP
    """
    check_number("n_patients", n_patients, 2, whole=True)
    values = _leading(data, key, n_features)
    values = values.sample(min(len(values), n_patients), random_state=0)
    filled = np.nan_to_num(values.to_numpy())
    rows, patients = _clustered(filled, "patient")
    columns, markers = _clustered(filled.T, "marker")
    values = values.iloc[rows, columns]
    patients = patients.assign(
        sample=values.index, outcome=outcomes(data, key)[values.index].to_numpy()
    )
    table = patients.merge(markers.join(values.columns.to_frame(index=False)), how="cross")
    first = ["sample", "outcome", "layer", "feature", "value"]
    table["value"] = values.to_numpy().ravel()
    return table[[*first, *table.columns.drop(first)]]


def _clustered(values: np.ndarray, what: str) -> tuple[np.ndarray, pd.DataFrame]:
    """The rows in the order of their dendrogram, which the heights between neighbours fix."""
    tree = hierarchy.linkage(values, "ward")
    order = hierarchy.leaves_list(tree)
    heights = np.append(squareform(hierarchy.cophenet(tree))[order[:-1], order[1:]], np.nan)
    return order, pd.DataFrame({f"{what}_order": range(len(order)), f"{what}_height": heights})


@remembered
def marker_correlations(data: Data, key: str = "ensemble", *, n_features: int = 30) -> pd.DataFrame:
    """Correlate the leading markers of each layer with those of the others.

    Markers of one outcome correlate through that outcome, so a link need not be a mechanism.

    Parameters
    ----------
    data, key, n_features
        As in :func:`marker_heatmap`.

    Returns
    -------
    A row for each pair of markers of two layers, strongest first: ``source``, ``source_layer``,
    ``target``, ``target_layer``, Pearson's ``correlation`` in the labelled ``patients`` who have
    both (at least 8), and its Benjamini–Hochberg ``q``. It is empty if one layer has all markers.

    Examples
    --------
    >>> ow.get.marker_correlations(mdata).query("q < 0.05")  # doctest: +SKIP
    """
    values = _leading(data, key, n_features)
    layers, features = (values.columns.get_level_values(level).to_numpy() for level in (0, 1))
    known = values.notna().to_numpy(float)
    correlations = values.corr(min_periods=_FEWEST_PAIRED).to_numpy()
    source, target = np.nonzero(np.triu((layers[:, None] != layers) & ~np.isnan(correlations)))
    r, patients = correlations[source, target], (known.T @ known)[source, target].astype(int)
    # Under independence, r² has a beta distribution.
    p = stats.beta.sf(r**2, 0.5, patients / 2 - 1)
    table = pd.DataFrame(
        {
            "source": features[source],
            "source_layer": layers[source],
            "target": features[target],
            "target_layer": layers[target],
            "correlation": r,
            "patients": patients,
            "q": stats.false_discovery_control(p),
        }
    )
    return table.sort_values("correlation", key=abs, ascending=False, ignore_index=True)


def correlation_circle(data: Data, key: str = "ensemble", *, n_features: int = 30) -> pd.DataFrame:
    """Place the leading markers of all layers in a correlation circle.

    Markers near the rim that lie together rise together, and opposite ones go against each other.

    Parameters
    ----------
    data, key, n_features
        As in :func:`marker_heatmap`.

    Returns
    -------
    A row for each marker (``layer``, ``feature``): ``axis_1`` and ``axis_2`` are its correlations
    with the markers' first two principal components, with a missing value at the mean.

    Examples
    --------
    >>> ow.get.correlation_circle(mdata, n_features=20)  # doctest: +SKIP
    """
    values = _leading(data, key, n_features)
    centred = np.nan_to_num((values - values.mean()).to_numpy())
    lengths = np.linalg.norm(centred, axis=0)
    _, sizes, directions = np.linalg.svd(centred / np.where(lengths > 0, lengths, 1), False)
    axes = directions[:2] * sizes[:2, None]
    axes *= np.sign(axes[[0, 1], np.abs(axes).argmax(axis=1)])[:, None]
    return values.columns.to_frame(index=False).assign(axis_1=axes[0], axis_2=axes[1])
