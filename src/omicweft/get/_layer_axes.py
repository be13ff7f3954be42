"""Where each layer places the patients."""

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from ..data.cohort import modalities
from ..errors import InputError
from .measurements import cohort_of, outcomes, z_scores
from .records import Data, class_names, entry, remembered

_MOST_FEATURES = 1000
"""Evenly spaced features show a layer's main variation about as well as all do."""
_FEWEST_PATIENTS = 3


@remembered
def layer_axes(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """Place each labelled patient on two axes for each layer, as DIABLO's sample plot does.

    A layer's score for a patient is the sum of its features' attributions, from a fit that never
    saw that patient. So noise shows no separation. With three classes or more, the axes are the
    first two principal components of the layer's scores for the classes. Otherwise the first axis
    is the one score, and the second is the main variation that is left in the layer, found
    without the outcome.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.attribute`.
    key
        The model's key.

    Returns
    -------
    A row for each ``sample`` and each ``layer`` that the model draws on: the ``outcome``,
    ``axis_1``, ``axis_2``, and how many of these are ``supervised_axes``. For survival, the
    outcome is whether the event came by the middle one of the model's times.

    Examples
    --------
    >>> ow.get.layer_axes(mdata).groupby(["layer", "outcome"])["axis_1"].mean()  # doctest: +SKIP
    """
    entry(data, key, "attribution")
    outcome, cohort, frames = outcomes(data, key), cohort_of(data), []
    classes = len(class_names(data, key))
    suffixes = [f"_{k}" for k in range(classes)] if classes > 2 else [""]
    for name, layer in cohort.layers.items():
        attributions = modalities(data)[name].layers
        shown = layer.present & cohort.patients.isin(outcome.index)
        if f"{key}_attribution" not in attributions or shown.sum() < _FEWEST_PATIENTS:
            continue
        sums = [np.ravel(attributions[f"{key}_attribution{s}"].sum(axis=1)) for s in suffixes]
        scores, patients = np.column_stack(sums).astype(float), cohort.patients[shown]
        if not (axes := scores[layer.rows[shown]]).any():
            continue
        if classes > 2:
            axes = _components(axes, 2)
        else:
            columns = layer.columns[:: -(-len(layer.columns) // _MOST_FEATURES)]
            values = z_scores(data, key, name, columns).loc[patients].to_numpy()
            axes = np.column_stack([axes, _variation_beside(axes, np.nan_to_num(values))])
        table = {
            "sample": patients,
            "layer": name,
            "outcome": outcome[patients].to_numpy(),
            "axis_1": axes[:, 0],
            "axis_2": axes[:, 1],
            "supervised_axes": min(len(suffixes), 2),
        }
        frames.append(pd.DataFrame(table))
    if not frames:
        raise InputError(f"No layer moves the predictions of {key!r}, so it has no axes.")
    return pd.concat(frames, ignore_index=True)


def _components(values: np.ndarray, count: int) -> np.ndarray:
    left, sizes, _ = randomized_svd(values - values.mean(axis=0), count, random_state=0)
    return left * sizes


def _variation_beside(score: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The first principal component of what `score` does not explain."""
    basis = np.column_stack([np.ones(len(score)), score])
    return _components(values - basis @ (np.linalg.pinv(basis) @ values), 1)
