"""Cohorts and models as R holds them: the bytes of their files, so that they survive saveRDS."""

import functools
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from mudata import MuData

from .. import get, io
from ..data.cohort import modalities
from ..errors import check_choice
from ..io._join import check_unique, join
from ..io._matrix import Matrix
from ..io._read import checked_layers, joined_with_sheet
from ..io._sheet import Sheet
from ..models import Model, load

Source = dict[str, Any]
"""What R gives for a cohort: a ``path``, its ``layers``, or what `pack_cohort` made."""
T = TypeVar("T")


def open_cohort(source: Source, features: Mapping[str, Sequence[str]] | None = None) -> MuData:
    """A MuData of the caller's own. A model's `features` tell which way round a table is."""
    if "path" in source:
        return io.read(**source, features=features)
    if "layers" in source:
        return _assemble(**source, features=features or {})
    data = _from_bytes(source["h5mu"], "cohort.h5mu", io.read)
    # The file holds text with gaps as categoricals, whose spelling would go unchecked.
    for name in source["text"]:
        data.obs[name] = data.obs[name].astype(object)
    return data


def view_cohort(source: Source) -> MuData:
    """A MuData only to read from. The last one is kept, as one result gives many tables."""
    if "h5mu" not in source:
        return open_cohort(source)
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
    wheres = {name: f"Layer {name!r}" for name in layers}
    matrices = {
        name: Matrix(
            wheres[name],
            list(own),
            pd.DataFrame({"feature": own.index}),
            own.to_numpy(float, copy=True),
        )
        for name, own in layers.items()
    }
    sheet = None if samples is None else Sheet("the sample sheet", samples)
    if sheet:
        check_unique("The sample sheet", sheet.frame.index)
    mods = checked_layers(matrices, wheres, sheet, features, "auto")
    for name, own in annotations.items():
        mods[name].obs = own.reindex(mods[name].obs_names)
    return joined_with_sheet(mods, sheet, None) if sheet else join(mods, pd.DataFrame())


def pack_cohort(data: MuData) -> dict[str, Any]:
    """The cohort with all its results, and enough about it for R to print without Python."""
    sizes = [(name, *mod.shape) for name, mod in modalities(data).items()]
    return {
        "h5mu": _to_bytes(functools.partial(io.write_h5mu, data)),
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
    about = {"key": key, "target": result["target"], "design": result["design"]}
    if "study" in result:
        return about | {"kind": "study", "scores": get.study(data, key)}
    about |= {
        "kind": "evaluation",
        "verdict": result["verdict"],
        "scores": get.metrics(data, key),
        "labels": labels_of(data, result["target"], result["classes"]),
    }
    if "model" in result:
        model = pack_model(get.model(data, key)) | {"labels": about["labels"]}
        about |= {"kind": "fit", "model": model, "predictions": get.predictions(data, key)}
    return about


def labels_of(data: MuData, target: str, classes: Any) -> pd.Series:
    """The type for R to give predictions: the target's factor, with unused levels too."""
    given = data.obs.get(target)
    is_factor = given is not None and isinstance(given.dtype, pd.CategoricalDtype)
    return given.iloc[:0] if is_factor else pd.Series(classes)


def open_model(model: bytearray) -> Model:
    return _from_bytes(model, "model.omicweft", load)


def pack_model(model: Model) -> dict[str, Any]:
    return {
        "bytes": _to_bytes(model.save),
        "name": model.name,
        "target": model.fit_.target,
        "labels": model.classes_,
        "features": {layer: own for layer, own in model.features_.items() if own},
    }


def _to_bytes(write: Callable[[Path], None]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder) / "file")
        return path.read_bytes()


def _from_bytes(content: bytes | bytearray, name: str, read: Callable[[Path], T]) -> T:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / name).write_bytes(content)
        return read(path)
