"""Results and models as R holds them: what it prints, and the bytes of a model's file."""

import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from mudata import MuData

from .. import get
from ..errors import check_choice
from ..models import Model, load
from ..tasks import TASKS
from . import _origin
from ._cohorts import is_result, to_bytes


def describe(data: MuData, key: str) -> dict[str, Any]:
    """What R shows of a fit, an evaluation or a study."""
    check_choice("key", key, [name for name, entry in data.uns.items() if is_result(entry)])
    result = data.uns[key]
    key_metrics = TASKS[result["task"]].key_metrics
    about = {name: result.get(name) for name in ("task", "target", "time", "design", "positive")}
    about |= {"key": key, "headline": key_metrics.headline, "shown": list(key_metrics.shown)}
    if "study" in result:
        return about | {"kind": "study", "scores": get.study(data, key)}
    about |= {
        "kind": "evaluation",
        "classes": list(result["classes"]),
        "competing": "competing" in result,
        "verdict": result["verdict"],
        "scores": get.metrics(data, key),
        "added_value": get.added_value(data, key) if "added_value" in result else None,
        "labels": _labels(data, result["task"], result["target"], result["classes"]),
    }
    if "training" in result:
        about |= {"kind": "fit", "predictions": get.predictions(data, key)}
    if "model" in result:
        about["model"] = pack_model(get.model(data, key))
    return about


def _labels(data: MuData, task: str, target: str, classes: Any) -> pd.Series:
    given = data.obs.get(target) if task == "classification" else None
    if given is not None and isinstance(given.dtype, pd.CategoricalDtype):
        return given.iloc[:0]
    return pd.Series(classes)


def open_model(model: bytearray) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "model.omicweft").write_bytes(model)
        return load(path)


def pack_model(model: Model, file: bytes | None = None) -> dict[str, Any]:
    state = model.fit_
    origin = _origin.read(state.origin)
    return {
        "bytes": file or to_bytes(model.save),
        "name": model.name,
        "task": model.task_,
        "target": state.target,
        "times": list(state.calibrator.time_points) or None,
        "covariates": model.covariates_ or None,
        "labels": _origin.labels(origin, model.task_, state.target, state.score_names),
        "features": {layer: own for layer, own in model.features_.items() if own},
        "methods": model.describe(),
        "adaptation": getattr(model, "adaptation_", None),
        "recalibration": getattr(model, "recalibration_", None),
        "assays": origin.get("assays"),
        "terms": origin.get("terms"),
    }
