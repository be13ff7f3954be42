"""What the `pp` and `tl` steps share: reaching the layers of a MuData or an AnnData."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np
from anndata import AnnData
from mudata import MuData

from ..data.cohort import Cohort, Layer, modalities
from ..errors import InputError

Data = TypeVar("Data", MuData, AnnData)


def writable[Data: (MuData, AnnData)](data: Data, copy: bool) -> Data:
    """The object that a step writes to."""
    modalities(data)
    if copy:
        return data.copy()
    if isinstance(data, MuData) and data.is_view:
        raise InputError("Results cannot be written to a view: pass mdata.copy(), or copy=True.")
    return data


def each_layer(
    data: MuData | AnnData, matrix: str | None = None
) -> Iterator[tuple[AnnData, Layer]]:
    """Each modality with its checked `Layer`, whose patients and features are sorted by name."""
    cohort = Cohort.of(data, matrix)
    cohort = cohort.take(cohort.patients.argsort())
    mods = modalities(data)
    return ((mods[name], layer) for name, layer in cohort.layers.items())


def in_var_order(layer: Layer, values: np.ndarray) -> np.ndarray:
    """Put values that follow the layer's sorted features (last axis) in the order of ``var``."""
    return values[..., np.argsort(layer.columns)]
