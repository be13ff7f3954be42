"""What the steps that build a network from each layer share."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..data.cohort import Layer, check_layer_names, for_layer, modalities
from ..errors import Function, InputError, Option, warn
from ..graphs.scale_free import fell_back
from .layers import each_layer


def layers_with_settings(
    data: MuData | AnnData,
    matrix: str | None,
    mask_var: str | None,
    settings: Mapping[str, Any],
    defaults: Mapping[str, Any],
) -> Iterator[tuple[AnnData, Layer, dict[str, Any]]]:
    """Each modality, its features marked by `mask_var`, and its own value of each setting."""
    for name, value in settings.items():
        check_layer_names(name, value, modalities(data))
    for mod, layer in each_layer(data, matrix):
        own = {key: for_layer(value, layer.name, defaults[key]) for key, value in settings.items()}
        yield mod, layer if mask_var is None else _marked(mod, layer, mask_var), own


def record(params: Mapping[str, Any], **results: Any) -> dict[str, Any]:
    """An entry for ``uns``. What is None is left out, as not every reader of the file takes it."""

    def known(entries: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in entries.items() if value is not None}

    return {"params": known(params), **known(results)}


def _marked(mod: AnnData, layer: Layer, mask_var: str) -> Layer:
    marks = mod.var.get(mask_var)
    if marks is None or not pd.api.types.is_bool_dtype(marks) or not marks.any():
        raise InputError(
            f"Layer {layer.name!r} has no feature marked in var[{mask_var!r}]: mask_var must name "
            "a boolean column with at least one True."
        )
    keep = marks.to_numpy(dtype=bool, na_value=False)[layer.columns]
    return replace(layer, features=layer.features[keep], columns=layer.columns[keep])


def warn_of_default_power(layer: str, power: float | None, rule: str | None) -> None:
    if fell_back(rule):
        warn(
            t"No power gave layer {layer!r} a scale-free fit, so {power:g} was used: see "
            t"{Function('get.scale_free_fit')}, or choose with {Option('power')}."
        )
