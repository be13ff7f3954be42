"""Layers and a sample sheet, joined by patient ID."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..errors import InputError, examples
from ._guards import quietly


def check_unique(where: str, ids: pd.Index) -> None:
    """Refuse a repeated patient ID."""
    if ids.has_duplicates:
        raise InputError(
            f"{where} repeats the patient ID {examples(ids[ids.duplicated()].unique())}: keep one "
            "entry each, or give each sample its own ID and name the patient in a group column."
        )


def all_patients(layers: Mapping[str, AnnData]) -> pd.Index:
    """Every patient of any layer, in order of first appearance."""
    return pd.Index(list(dict.fromkeys(p for layer in layers.values() for p in layer.obs_names)))


def join(layers: Mapping[str, AnnData], obs: pd.DataFrame) -> MuData:
    """A MuData with the patients of `obs` first, in its order, and then the layers' others."""
    patients = all_patients(layers)
    order = obs.index.append(patients.difference(obs.index, sort=False)).rename(None)
    obs = extended(obs, order)
    with quietly():
        mdata = MuData(dict(layers))
    # mudata 0.3 has its own order for the patients, and changes the types of columns it joins.
    mdata.obs = obs.assign(**_agreed_columns(layers, order, obs.columns))
    for name, layer in layers.items():
        positions = layer.obs_names.get_indexer(order)
        mdata.obsmap[name] = (positions + 1).astype(np.uint32)
        mdata.obsm[name] = positions >= 0
    return mdata


def extended(frame: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    """Reindex without turning whole numbers into floats, or truth values into objects."""
    if not index.isin(frame.index).all():
        exact = [name for name, dtype in frame.dtypes.items() if dtype.kind in "iub"]
        frame = frame.astype(frame[exact].convert_dtypes().dtypes.to_dict() if exact else {})
    return frame.reindex(index)


def _agreed_columns(
    layers: Mapping[str, AnnData], order: pd.Index, taken: pd.Index
) -> dict[str, pd.Series]:
    """The columns of the layers' own `obs` on which no two layers disagree."""
    columns = {}
    for name in dict.fromkeys(name for layer in layers.values() for name in layer.obs):
        if name in taken:
            continue
        parts = [layer.obs[name].dropna() for layer in layers.values() if name in layer.obs]
        with quietly():
            stacked = pd.concat(parts)
        if (stacked.groupby(level=0).nunique() <= 1).all():
            agreed = stacked[~stacked.index.duplicated()]
            if all(isinstance(part.dtype, pd.CategoricalDtype) for part in parts):
                agreed = agreed.astype("category")
            columns[name] = extended(agreed.to_frame(), order)[name]
    return columns
