"""Cohorts and models as R holds them: the bytes of their files, so that they survive saveRDS."""

import functools
import tempfile
from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import h5py
import pandas as pd
from anndata import AnnData
from mudata import MuData

from .. import get, io
from ..data.cohort import modalities
from ..errors import check_choice
from ..evaluation.metrics import KEY_METRICS
from ..io._guards import quietly, reading
from ..io._join import join
from ..io._stores import Cohort, _load, copy_annotations
from ..models import Model, load

Source = dict[str, Any]
"""What R gives for a cohort: a ``path``, its ``layers``, or what `pack_cohort` made."""


def open_cohort(source: Source, features: Mapping[str, Sequence[str]] | None = None) -> MuData:
    """A MuData of the caller's own. A model's `features` tell which way round a table is."""
    if "path" in source:
        return io.read(**source, features=features)
    if "layers" in source:
        return _assemble(**source, features=features or {})
    data = _unpack(source["h5mu"])
    # The file holds text with gaps as categoricals, whose spelling would go unchecked.
    for name in source["text"]:
        data.obs[name] = data.obs[name].astype(object)
    return data


def _unpack(h5mu: bytes | bytearray) -> MuData:
    """What `pack_cohort` wrote needs none of `io.read`'s checks, which start a second Python."""
    with reading(Path("The cohort"), ".h5mu data"), quietly(), h5py.File(BytesIO(h5mu)) as file:
        stored = _load(file, "The cohort")
    assert isinstance(stored, Cohort)
    data = join(stored.layers, stored.slots["obs"])
    copy_annotations(stored, data)
    return data


def view_cohort(source: Source, features: Mapping[str, Sequence[str]] | None = None) -> MuData:
    """A MuData only to read from. The last one is kept, as one result gives many tables."""
    if "h5mu" not in source:
        return open_cohort(source, features)
    return _last_viewed(bytes(source["h5mu"]), tuple(source["text"]))


@functools.lru_cache(1)
def _last_viewed(h5mu: bytes, text: tuple[str, ...]) -> MuData:
    return open_cohort({"h5mu": h5mu, "text": text})


def _assemble(
    layers: Mapping[str, pd.DataFrame],
    annotations: Mapping[str, pd.DataFrame],
    samples: pd.DataFrame | None,
    features: Mapping[str, Sequence[str]],
) -> MuData:
    given: dict[str, pd.DataFrame | AnnData] = {
        name: own.rename_axis("feature") for name, own in layers.items()
    }
    with quietly():
        for name, own in annotations.items():
            given[name] = AnnData(layers[name].T, obs=own.reindex(layers[name].columns))
    return io.read(layers=given, samples=samples, features=features)


def pack_cohort(data: MuData, h5mu: bytearray | None = None) -> dict[str, Any]:
    """The cohort with all its results, and enough about it for R to print without Python."""
    sizes = [(name, *mod.shape) for name, mod in modalities(data).items()]
    return {
        "h5mu": h5mu or _to_bytes(functools.partial(io.write_h5mu, data)),
        "text": [name for name, dtype in data.obs.dtypes.items() if _is_text(dtype)],
        "patients": data.n_obs,
        "layers": pd.DataFrame(sizes, columns=["layer", "patients", "features"]),
    }


def _is_text(dtype: Any) -> bool:
    return dtype.kind == "O" and not isinstance(dtype, pd.CategoricalDtype)


def describe(data: MuData, key: str) -> dict[str, Any]:
    """What R shows of a fit, an evaluation or a study."""
    check_choice(
        "key", key, [k for k, v in data.uns.items() if isinstance(v, Mapping) and "design" in v]
    )
    result = data.uns[key]
    key_metrics = KEY_METRICS[result["task"]]
    about = {name: result.get(name) for name in ("task", "target", "time", "design")}
    about |= {"key": key, "headline": key_metrics.headline, "shown": list(key_metrics.shown)}
    if "study" in result:
        return about | {"kind": "study", "scores": get.study(data, key)}
    about |= {
        "kind": "evaluation",
        "verdict": result["verdict"],
        "scores": get.metrics(data, key),
        "added_value": get.added_value(data, key) if "added_value" in result else None,
        "labels": labels_of(data, result["task"], result["target"], result["classes"]),
    }
    if "model" in result:
        model = pack_model(get.model(data, key)) | {"labels": about["labels"]}
        about |= {"kind": "fit", "model": model, "predictions": get.predictions(data, key)}
    return about


def labels_of(data: MuData, task: str, target: str, classes: Any) -> pd.Series:
    """The type for R to give predictions: the target's factor, with unused levels too."""
    given = data.obs.get(target) if task == "classification" else None
    if given is not None and isinstance(given.dtype, pd.CategoricalDtype):
        return given.iloc[:0]
    return pd.Series(classes)


def open_model(model: bytearray) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "model.omicweft").write_bytes(model)
        return load(path)


def pack_model(model: Model, file: bytes | None = None) -> dict[str, Any]:
    return {
        "bytes": file or _to_bytes(model.save),
        "name": model.name,
        "task": model.task_,
        "target": model.fit_.target,
        "times": list(model.fit_.calibrator.time_points) or None,
        "covariates": model.covariates_ or None,
        "labels": model.fit_.score_names,
        "features": {layer: own for layer, own in model.features_.items() if own},
    }


def _to_bytes(write: Callable[[Path], None]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder) / "file")
        return path.read_bytes()
