"""A cohort's ``obs``, ``var`` and matrices, as R's data frames and matrices."""

import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy import sparse

from ..data.cohort import modalities
from ..errors import check_choice
from ._cohorts import Source, view_cohort


def samples(data: Source, layer: str | None) -> pd.DataFrame:
    """``obs``, with the predictions and the tables of ``obsm`` beside it."""
    holder = _holder(view_cohort(data), layer)
    frames = [holder.obs]
    for key, values in holder.obsm.items():
        if isinstance(values, pd.DataFrame):
            frames.append(values.add_prefix(f"{key}_"))
        elif names := _headings(holder, key):
            frames.append(pd.DataFrame(values, holder.obs_names, names))
    return _with_names(pd.concat(frames, axis=1), "sample")


def _headings(holder: MuData | AnnData, key: str) -> list[str]:
    """For the columns of a matrix of predictions, as in `get.predictions`; none for another."""
    model, _, kind = key.rpartition("_")
    match kind, holder.uns.get(model):
        case "proba", {"classes": classes}:
            return [f"{model}_p_{label}" for label in classes]
        case "survival", {"times": times}:
            return [f"{model}_survival_{time:g}" for time in times]
        case "interval", {"task": "regression"}:
            return [f"{model}_low", f"{model}_high"]
    return []


def features(data: Source, layer: str) -> pd.DataFrame:
    return _with_names(_holder(view_cohort(data), layer).var, "feature")


def matrix(data: Source, name: str, layer: str | None) -> pd.DataFrame:
    """A stored matrix, with features in its rows if it has any."""
    holder = _holder(view_cohort(data), layer)
    patients, own = holder.obs_names, holder.var_names
    found = {key: (values, patients, None) for key, values in holder.obsm.items()}
    found |= {key: (values, patients, patients) for key, values in holder.obsp.items()}
    if isinstance(holder, AnnData):
        found |= {key: (values, own, own) for key, values in holder.varp.items()}
        stacked = {**holder.layers, "X": holder.X}
        found |= {key: (values.T, own, patients) for key, values in stacked.items() if key}
    check_choice("name", name, found)
    values, rows, columns = found[name]
    values = values.toarray() if sparse.issparse(values) else values
    return pd.DataFrame(values, rows, columns).rename_axis("rows")


def _holder(data: MuData, layer: str | None) -> MuData | AnnData:
    if layer is None:
        return data
    check_choice("layer", layer, modalities(data))
    return data.mod[layer]


def _with_names(frame: pd.DataFrame, heading: str) -> pd.DataFrame:
    named = frame.drop(columns=heading, errors="ignore").reset_index(drop=True)
    named.insert(0, heading, frame.index.to_numpy(dtype=object))
    return named
