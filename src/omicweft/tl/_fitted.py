"""A fitted model back from a MuData, and results for its features into ``var``."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from .. import get
from ..data.cohort import feature_keys, modalities
from ..errors import Function, InputError
from ..explain.fitted import HeldOutModel
from ..get.records import entry
from ..models import Model
from ..tasks.study import Study


def fitted_of(data: MuData | AnnData, key: str, model: Model | None = None) -> HeldOutModel:
    """What `record_model` wrote, for the patients still in `data`. A comparator must be given."""
    model = model or get.model(data, key)
    record, cohort = entry(data, key, "training"), model.patients_of(data)
    positions = cohort.patients.get_indexer(pd.Index(record["samples"], dtype=object))
    kept = positions >= 0
    tested = (data.obs[f"{key}_role"] == "test").to_numpy(bool)
    if not (kept.any() or tested.any()):
        raise InputError(
            t"None of the patients of {key!r} is in these data: to explain new patients, use "
            t"{Function('get.reasons')}."
        )
    training = Study(
        cohort.only(entry(data, key, "layers")).take(positions[kept]),
        model.fit_.outcome(np.asarray(record["outcome"])[kept]),
        np.asarray(record["groups"])[kept] if "groups" in record else None,
    )
    left_out_by = np.asarray(record["left_out_by"])[kept]
    return HeldOutModel(model, model.prepare(cohort), training, left_out_by, tested)


def by_feature(
    data: MuData | AnnData, values: pd.Series, fill: object
) -> Iterator[tuple[AnnData, np.ndarray]]:
    """Each modality, with `values` (by layer and feature key) in the order of its ``var``."""
    for name, mod in modalities(data).items():
        own = values[values.index.get_level_values(0) == name].droplevel(0)
        yield mod, own.reindex(feature_keys(mod.var_names), fill_value=fill).to_numpy()
