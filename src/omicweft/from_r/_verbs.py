"""What R can ask for. Each verb opens its arguments, and calls the public API."""

import inspect
import re
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy import sparse

from .. import datasets, get, io, models, pp, tl
from ..atomic import replacing
from ..data.cohort import modalities
from ..errors import InputError, check_choice
from ..models.registry import DEFAULT_MODELS, STORABLE, resolve, resolve_all
from ..workflow import job, validation
from ._objects import (
    Source,
    describe,
    labels_of,
    open_cohort,
    open_model,
    pack_cohort,
    pack_model,
    view_cohort,
)
from ._settings import apply, built, defaults_of, estimator, public
from ._surv import without_surv

Settings = dict[str, Any]
VERBS: dict[str, Callable[..., Any]] = {}
_NETWORK_TABLES = {"coexpression", "patient_network", "scale_free_fit"}


def _verb(function: Callable[..., Any]) -> Callable[..., Any]:
    VERBS[function.__name__] = function
    return function


@_verb
def manual(name: str) -> str:
    """The settings of a step, a table or a model, by Python's name for it or by R's."""
    topics: dict[str, Any] = {"omicweft.run": job.run}
    for module in (pp, tl, get, models, datasets):
        prefix = module.__name__.removeprefix("omicweft.")
        topics |= {f"{prefix}.{own}": getattr(module, own) for own in module.__all__}
    if name not in topics:
        # The steps come first: "ow_panel" is tl.panel, not get.panel.
        short = name.removeprefix("ow_").lower()
        found = [own for own in topics if own.lower().endswith(f".{short}")]
        if not found:
            raise InputError(
                f"There is no help on {name!r}: name a step, such as 'ow_evaluate' or "
                "'tl.study_layers', or a table, such as 'get.biomarkers'."
            )
        name = found[0]
    pages = [_page(name, topics[name])]
    if (model := name.removeprefix("tl.")) in STORABLE:
        pages.append(_page(f"The model's own settings: {model}", type(resolve(model))))
    return "\n\n".join(pages)


def _page(title: str, topic: Callable[..., Any]) -> str:
    settings = [
        own if default is inspect.Parameter.empty else f"{own}={default!r}"
        for own, default in defaults_of(topic).items()
    ]
    signature = textwrap.fill(f"{title}({', '.join(settings)})", 96, subsequent_indent="    ")
    # What follows the parameters is about Python's objects; R's help pages say what R returns.
    text = re.split(r"\n\n(?:Returns|Attributes|Examples)\n-", inspect.getdoc(topic) or "")[0]
    text = re.sub(r":\w+:`~?(?:omicweft\.)?([^`]+)`", r"\1", text).replace("``", "`")
    return f"{signature}\n\n{text}"


@_verb
def doctor() -> str:
    from ..cli._doctor import examine

    # The lines on the R backend would call R "missing", in R.
    backend = ("R ", "rpy2 ", "WGCNA ", "SNFtool ")
    return "\n".join(line for line in examine()[0].splitlines() if not line.startswith(backend))


@_verb
def cohort(data: Source) -> dict[str, Any]:
    return pack_cohort(open_cohort(data))


@_verb
def simulate(settings: Settings) -> dict[str, Any]:
    return pack_cohort(apply(datasets.simulate, settings=settings))


@_verb
def step(data: Source, name: str, settings: Settings) -> dict[str, Any]:
    """Run a function of `pp` or `tl`, and describe its result if it scored a model."""
    function, opened = public("step", name, pp, tl), open_cohort(data)
    if name in STORABLE:
        settings = built(settings, resolve(name).get_params())
    apply(function, opened, settings=without_surv(opened, settings) | {"copy": False})
    if "target" not in settings or hasattr(pp, name):
        return pack_cohort(opened)
    key = (defaults_of(function) | settings)["key_added"]
    return pack_cohort(opened) | {"result": describe(opened, key)}


@_verb
def run(data: Source, settings: Settings) -> dict[str, Any]:
    """The whole job, described by its first model."""
    opened = open_cohort(data)
    settings = without_surv(opened, settings) | {"copy": False}
    chosen = built(settings, defaults_of(job.run)).get("models", DEFAULT_MODELS)
    apply(job.run, opened, settings=settings)
    return pack_cohort(opened) | {"result": describe(opened, next(iter(resolve_all(chosen))))}


@_verb
def validate(data: Source, model: bytearray, settings: Settings) -> dict[str, Any]:
    """A frozen model on a labelled cohort. With ``out``, its files are written too."""
    opened = open_cohort(data)
    settings = built(without_surv(opened, settings), defaults_of(tl.validate))
    for name in settings:
        check_choice("A setting", name, defaults_of(tl.validate) | defaults_of(validation.validate))
    validation.validate(opened, open_model(model), **settings)
    return pack_cohort(opened) | {"result": describe(opened, "validation")}


@_verb
def result(data: Source, key: str) -> dict[str, Any]:
    opened = view_cohort(data)
    return pack_cohort(opened, data.get("h5mu")) | {"result": describe(opened, key)}


@_verb
def table(data: Source, name: str, key: str | None, settings: Settings) -> pd.DataFrame:
    """One of the tables of `get`, by default of the result under `key`."""
    function = public("what", name, get)
    if name == "reasons":
        raise InputError("The reasons are for new patients: use ow_reasons().")
    if key and "key" in defaults_of(function) and name not in _NETWORK_TABLES:
        settings = {"key": key} | settings
    found = apply(function, view_cohort(data), settings=settings)
    if not isinstance(found, pd.DataFrame):
        raise InputError(f"{name!r} is a model, not a table: use ow_model().")
    return found.reset_index(drop=not found.index.name)


@_verb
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


@_verb
def features(data: Source, layer: str) -> pd.DataFrame:
    return _with_names(_holder(view_cohort(data), layer).var, "feature")


@_verb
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


@_verb
def train(data: Source, model: Any, settings: Settings) -> dict[str, Any]:
    opened = open_cohort(data)
    settings = without_surv(opened, settings)
    target, group = settings.pop("target"), settings.pop("group", None)
    keywords = inspect.getfullargspec(models.Model.fit).kwonlyargs
    outcome = {name: settings.pop(name) for name in keywords if name in settings}
    unfitted = estimator(model or DEFAULT_MODELS[0], settings)
    if not unfitted.storable:
        raise InputError("Comparators are for evaluation only: use ow_evaluate().")
    fitted = unfitted.fit(opened, target, group, **outcome)
    labels = labels_of(opened, fitted.task_, fitted.fit_.target, fitted.fit_.score_names)
    return pack_model(fitted) | {"labels": labels}


@_verb
def predict(model: bytearray, data: Source, times: Sequence[float] | None) -> pd.DataFrame:
    fitted = open_model(model)
    opened = view_cohort(data, fitted.features_)
    found = fitted.predict_table(opened)
    if times in (None, []):
        return found
    survival = fitted.predict_survival(opened, times).rename(columns="survival_{:g}".format)
    answers = found[["sample", "prediction", "risk"]].reset_index(drop=True)
    return answers.join(survival.reset_index(drop=True)).assign(uncertainty=found["uncertainty"])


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
    _write(model, path)


@_verb
def write_h5mu(data: Source, path: str) -> None:
    if "h5mu" in data:
        _write(data["h5mu"], path)
    else:
        io.write_h5mu(open_cohort(data), path)


@_verb
def write_graphml(edges: pd.DataFrame, path: str, nodes: pd.DataFrame | None) -> None:
    io.write_graphml(edges, path, nodes=nodes)


@_verb
def report(data: Source, path: str, settings: Settings) -> None:
    from ..report import write  # loads matplotlib

    apply(write, open_cohort(data), path, settings=settings)


def _write(content: bytearray, path: str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def _holder(data: MuData, layer: str | None) -> MuData | AnnData:
    if layer is None:
        return data
    check_choice("layer", layer, modalities(data))
    return data.mod[layer]


def _with_names(frame: pd.DataFrame, heading: str) -> pd.DataFrame:
    named = frame.drop(columns=heading, errors="ignore").reset_index(drop=True)
    named.insert(0, heading, frame.index.to_numpy(dtype=object))
    return named
