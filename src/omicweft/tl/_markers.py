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
}
_OF_A_TEST = ("effect", "low", "high", "p", "q")
_FIELDS = (
    *_IF_UNTESTED,
    *_OF_A_TEST,
    *(f"adjusted_{field}" for field in _OF_A_TEST),
    *("measure", "patients", "batches", "batches_agreeing"),
)


def record_markers(
    data: MuData | AnnData,
    key: str,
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

    columns, by_class = dict(by_model.items()), {}
    if markers is not None:
        found = _columns(data, key, layers, markers)
        if shared:
            columns = found | {"reliance": by_model["reliance"]}
        else:
            columns = {f: v for f, v in found.items() if f != "false_discovery"} | columns
        columns["module"] = modules(layers, columns["importance"].reindex(markers.table.index))
        by_class = markers.by_contrast if len(classes) > 2 else {}
        if len(markers.pairs):
            result["marker_pairs"] = _indexed(markers.pairs)
        result["marker_tests"] = _design(layers)

    for name, mod in modalities(data).items():
        keys = feature_keys(mod.var_names)
        for field in stale:
            mod.varm.pop(f"{key}_{field}", None)
            if f"{key}_{field}" in mod.var:
                del mod.var[f"{key}_{field}"]
        for field, column in columns.items():
            values = _of_layer(column, name).reindex(keys, fill_value=_IF_UNTESTED.get(field))
            if field in ("higher_in", "class"):
                values = pd.Categorical.from_codes(values, classes)
            elif field == "measure":
                values = pd.Categorical(values.fillna(""))
            mod.var[f"{key}_{field}"] = getattr(values, "array", values)
        for field, frame in by_class.items():
            frame = _of_layer(frame, name).reindex(keys, fill_value=_IF_UNTESTED.get(field))
            mod.varm[f"{key}_{field}"] = frame.to_numpy(float)


def _columns(
    data: MuData | AnnData, key: str, layers: Mapping[str, Candidates], markers: Markers
) -> dict[str, pd.Series]:
    table, names = markers.table.assign(tested=True), class_names(data, key)
    contrast = table.pop("contrast")
    if len(names) > 2:
        table["class"] = contrast
    elif "positive" in data.uns[key]:
        table["class"] = positive = names.index(data.uns[key]["positive"])
        table = table if positive else mirrored(table)
    # An untested feature has its count too, which is often the reason.
    layer_counts = {
        name: pd.Series(len(own.study) - own.layer.stats.missing, own.layer.features)
        for name, own in layers.items()
    }
    counts = pd.concat(layer_counts)
    counts.iloc[counts.index.get_indexer(table.index)] = table["patients"].to_numpy(np.int64)
    return dict(table.items()) | {"patients": counts}


def _of_layer[T: (pd.Series, pd.DataFrame)](values: T, layer: str) -> T:
    return values[values.index.get_level_values(0) == layer].droplevel(0)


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
