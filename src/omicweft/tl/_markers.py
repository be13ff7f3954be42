"""The table of markers, into each layer's ``var``."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..data.cohort import feature_keys, modalities
from ..explain.candidates import Candidates
from ..explain.effects import mirrored
from ..explain.markers import Markers, modules
from ..get.records import class_names
from ..tasks.study import Study
from .record import _indexed

_IF_UNTESTED = {
    "importance": 0.0,
    "reliance": 0.0,
    "log_loss_rise": 0.0,
    "false_discovery": 1.0,
    "higher_in": -1,
    "class": -1,
    "module": 0,
    "tested": False,
    "measure": "",
    "patients": 0,
    "batches": 0,
    "batches_agreeing": 0,
}
_OF_A_TEST = ("effect", "low", "high", "p", "q")
_FIELDS = (
    *_IF_UNTESTED,
    *_OF_A_TEST,
    *(f"adjusted_{field}" for field in _OF_A_TEST),
)


def record_markers(
    data: MuData | AnnData,
    key: str,
    training: Study,
    layers: Mapping[str, Candidates],
    markers: Markers | None,
    by_model: pd.DataFrame,
    shared: bool,
) -> None:
    """Write the markers' statistics, ranked by them if `shared`, and else as `by_model` says."""
    result, classes = data.uns[key], pd.Index(list(data.uns[key]["classes"]))
    stability = result.get("stability")
    # Stability belongs to one kind of ranking, and so do the false discoveries from its refits.
    if stability is not None and stability.get("refitted", True) == shared:
        del result["stability"]
    stale = set(_FIELDS) | {"stability"}
    if "stability" in result:
        stale -= {"stability"} if shared else {"stability", "false_discovery"}
    for field in ("marker_pairs", "marker_tests"):
        result.pop(field, None)

    table, by_class = by_model.iloc[:0, :0], {}
    if markers is not None:
        table = _with_class(markers.table, data, key)
        if not shared:
            table = table.drop(columns=["importance", "higher_in", "false_discovery"])
        importance = table["importance"] if shared else by_model["importance"].reindex(table.index)
        table["module"] = modules(layers, importance)
        by_class = markers.by_contrast if len(classes) > 2 else {}
        if len(markers.pairs):
            result["marker_pairs"] = _indexed(markers.pairs)
        result["marker_tests"] = _design(layers)

    for name, mod in modalities(data).items():
        keys = feature_keys(mod.var_names)
        tested, used = _rows(table, name, keys), _rows(by_model, name, keys)
        columns = {field: _take(field, column, used) for field, column in by_model.items()}
        columns |= {field: _take(field, column, tested) for field, column in table.items()}
        if "patients" in columns and (layer := training.cohort.layers.get(name)):
            # An untested feature has its count too, which is often the reason.
            counts = (layer.present.sum() - layer.stats.missing)[layer.positions(keys)]
            columns["patients"] = np.where(tested < 0, counts, columns["patients"])
        for field in stale:
            mod.varm.pop(f"{key}_{field}", None)
            if f"{key}_{field}" in mod.var:
                del mod.var[f"{key}_{field}"]
        for field, values in columns.items():
            if field in ("higher_in", "class"):
                values = pd.Categorical.from_codes(values, classes)
            mod.var[f"{key}_{field}"] = pd.Categorical(values) if field == "measure" else values
        for field, each in by_class.items():
            mod.varm[f"{key}_{field}"] = _take(field, each.T, tested)


def _with_class(table: pd.DataFrame, data: MuData | AnnData, key: str) -> pd.DataFrame:
    """With the class whose effect is given: the clearest, or of two the positive one."""
    table, names = table.assign(tested=True), class_names(data, key)
    contrast = table.pop("contrast")
    if len(names) > 2:
        table["class"] = contrast
    elif "positive" in data.uns[key]:
        table["class"] = positive = names.index(data.uns[key]["positive"])
        table = table if positive else mirrored(table)
    return table


def _rows(table: pd.DataFrame, layer: str, keys: pd.Index) -> np.ndarray:
    """Where a layer's features are in a table by layer and key; -1 for one that is not."""
    rows = np.flatnonzero(table.index.get_level_values(0) == layer)
    return np.append(rows, -1)[table.index.get_level_values(1)[rows].get_indexer(keys)]


def _take(field: str, values: pd.Series | np.ndarray, rows: np.ndarray) -> np.ndarray:
    filler = np.full((1, *values.shape[1:]), _IF_UNTESTED.get(field, np.nan))
    return np.concatenate([np.asarray(values), filler])[rows]


def _design(layers: Mapping[str, Candidates]) -> dict[str, object]:
    """How the tests were made, for a paper's Methods."""
    widest = max(layers.values(), key=lambda own: len(own.study))
    layout, cohort = widest.plain, widest.study.cohort
    groups = "none" if layout.clusters is None else "clustered"
    if layout.replicates is not None or layout.within_groups:
        groups = "within" if layout.within_groups else "averaged"
    return {
        "groups": groups,
        "covariates": np.array(
            [] if cohort.covariates is None else list(cohort.covariates), object
        ),
        "batch": "" if cohort.batch is None else str(cohort.batch.name),
    }
