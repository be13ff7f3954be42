"""What R can ask for. Each verb opens its arguments, and calls the public API."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import pandas as pd
from mudata import MuData

from .. import datasets, get, io, models, parallel, pp, tl
from ..atomic import replacing
from ..errors import InputError
from ..models.registry import DEFAULT_MODELS, STORABLE, resolve, resolve_all
from ..workflow import job
from . import _cohorts, _origin, _slots
from ._calls import apply, checked, defaults_of, in_sequences, public
from ._cohorts import Source, open_cohort, pack_cohort, view_cohort
from ._manual import manual
from ._results import describe, open_model, pack_model
from ._settings import estimator
from ._surv import without_surv

type Settings = dict[str, Any]
VERBS: dict[str, Callable[..., Any]] = {
    verb.__name__: verb for verb in (manual, _slots.samples, _slots.features, _slots.matrix)
}
_NETWORK_TABLES = {"coexpression", "patient_network", "scale_free_fit"}


def _verb(function: Callable[..., Any]) -> Callable[..., Any]:
    VERBS[function.__name__] = function
    return function


@_verb
def doctor() -> str:
    from ..doctor import examine

    # The lines on the R backend would call R "missing", in R.
    backend = ("R ", "rpy2 ", "WGCNA ", "SNFtool ")
    return "\n".join(line for line in examine()[0].splitlines() if not line.startswith(backend))


@_verb
def cohort(data: Source, model: bytearray | None = None) -> dict[str, Any]:
    return pack_cohort(open_cohort(data, open_model(model).features_ if model else None), data)


@_verb
def subset(
    data: Source, features: list[str] | None, patients: list[str], layers: list[str]
) -> dict[str, Any]:
    return pack_cohort(_cohorts.subset(view_cohort(data), features, patients, layers), {})


@_verb
def dataset(name: str, settings: Settings) -> dict[str, Any]:
    return pack_cohort(apply(public("name", name, datasets), settings=settings), {})


@_verb
def step(data: Source, name: str, settings: Settings) -> dict[str, Any]:
    """Run a function of `pp` or `tl`, and describe its result if it scored a model."""
    function, opened = public("step", name, pp, tl), open_cohort(data)
    if name in STORABLE:
        settings = in_sequences(settings, resolve(name).get_params())
    with _cluster(settings):
        apply(function, opened, settings=_with_target(opened, settings) | {"copy": False})
    key: Any = (defaults_of(function) | settings).get("key_added")
    if "target" in settings and _cohorts.is_result(opened.uns.get(key)):
        return pack_cohort(opened, data) | {"result": describe(opened, key)}
    return pack_cohort(opened, data)


@_verb
def run(data: Source, settings: Settings) -> dict[str, Any]:
    """The whole job, described by its first model."""
    opened = open_cohort(data)
    with _cluster(settings):
        apply(job.run, opened, settings=_with_target(opened, settings) | {"copy": False})
    key = next(iter(resolve_all(settings.get("models", DEFAULT_MODELS))))
    return pack_cohort(opened, data) | {"result": describe(opened, key)}


@_verb
def check(data: Source, settings: Settings) -> pd.DataFrame:
    opened = open_cohort(data)
    apply(tl.check, opened, settings=_with_target(opened, settings))
    return get.checks(opened)


@_verb
def shift(model: bytearray, data: Source) -> pd.DataFrame:
    fitted = open_model(model)
    return fitted.shift(view_cohort(data, fitted.features_))


@_verb
def adapt(model: bytearray, data: Source, settings: Settings) -> dict[str, Any]:
    fitted = open_model(model)
    opened = open_cohort(data, fitted.features_)
    settings = without_surv(opened, settings)
    return pack_model(apply(fitted.adapt, opened, settings.pop("target", None), settings=settings))


@_verb
def validate(model: bytearray, data: Source, settings: Settings) -> dict[str, Any]:
    from ..workflow import validation

    fitted = open_model(model)
    opened = open_cohort(data, fitted.features_)
    settings = without_surv(opened, settings)
    own = {name: settings.pop(name) for name in ("out", "overwrite", "verbose") if name in settings}
    settings = checked(tl.validate, opened, fitted, settings=settings)
    validation.validate(opened, fitted, **own, **settings)
    return pack_cohort(opened, data) | {"result": describe(opened, "validation")}


def _with_target(data: MuData, settings: Settings) -> Settings:
    _origin.note_levels(data, settings.get("target"))
    return without_surv(data, settings)


def _cluster(settings: Settings) -> AbstractContextManager[None]:
    """Takes ``scheduler`` out of the settings."""
    address = settings.pop("scheduler", None)
    return parallel.cluster(address) if address else nullcontext()


@_verb
def result(data: Source, key: str) -> dict[str, Any]:
    """A result's description, and the cohort too unless R has it."""
    opened = view_cohort(data)
    packed = {} if "h5mu" in data else pack_cohort(opened, data)
    return packed | {"result": describe(opened, key)}


@_verb
def table(data: Source, name: str, key: str | None, settings: Settings) -> Any:
    """One of the tables or texts of `get`, by default of the result under `key`."""
    function = io.reading_notes if name == "reading_notes" else public("what", name, get)
    if name == "reasons":
        raise InputError("The reasons are for new patients: use ow_reasons().")
    if key and "key" in defaults_of(function) and name not in _NETWORK_TABLES:
        settings = {"key": key} | settings
    found = apply(function, view_cohort(data), settings=settings)
    if isinstance(found, models.Model):
        raise InputError(f"{name!r} is a model, not a table: use ow_model().")
    if isinstance(found, pd.DataFrame):
        return found.reset_index(drop=not found.index.name)
    return found


@_verb
def train(data: Source, model: Any, settings: Settings) -> dict[str, Any]:
    opened = open_cohort(data)
    with _cluster(settings):
        settings = _with_target(opened, settings)
        target, group = settings.pop("target"), settings.pop("group", None)
        keywords = inspect.getfullargspec(models.Model.fit).kwonlyargs
        outcome = {name: settings.pop(name) for name in keywords if name in settings}
        unfitted = estimator(model or DEFAULT_MODELS[0], settings)
        if not unfitted.storable:
            raise InputError("Comparators are for evaluation only: use ow_evaluate().")
        return pack_model(unfitted.fit(opened, target, group, **outcome))


@_verb
def predict(model: bytearray, data: Source, times: Sequence[float] | None) -> pd.DataFrame:
    fitted = open_model(model)
    opened = view_cohort(data, fitted.features_)
    found = fitted.predict_table(opened)
    if times in (None, []):
        return found
    survival = fitted.predict_survival(opened, times).rename(columns="survival_{:g}".format)
    at = [i for i, name in enumerate(found) if name.startswith("survival_")]
    before, after = found.iloc[:, : at[0]], found.iloc[:, at[-1] + 1 :]
    return pd.concat([before, survival.set_axis(found.index), after], axis=1)


@_verb
def reasons(model: bytearray, data: Source, settings: Settings) -> pd.DataFrame:
    fitted = open_model(model)
    return apply(get.reasons, view_cohort(data, fitted.features_), fitted, settings=settings)


@_verb
def panel_model(data: Source, key: str) -> dict[str, Any]:
    return pack_model(get.panel_model(view_cohort(data), key))


@_verb
def load_model(path: str) -> dict[str, Any]:
    return pack_model(models.load(path), Path(path).read_bytes())


@_verb
def save_model(model: bytearray, path: str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(model)


@_verb
def write_h5mu(data: Source, path: str) -> None:
    io.write_h5mu(view_cohort(data), path)


@_verb
def write_graphml(edges: pd.DataFrame, path: str, nodes: pd.DataFrame | None) -> None:
    io.write_graphml(edges, path, nodes=nodes)


@_verb
def report(data: Source, path: str, settings: Settings) -> None:
    from ..report import write  # loads matplotlib

    apply(write, open_cohort(data), path, settings=settings)


@_verb
def report_patients(model: bytearray, data: Source, folder: str) -> list[str]:
    from ..report import write_patients

    fitted = open_model(model)
    return list(map(str, write_patients(open_cohort(data, fitted.features_), fitted, folder)))
