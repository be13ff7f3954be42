"""What was done, in sentences that follow the fitted model and not today's defaults."""

from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from typing import Any

from ..get.measurements import batch_of, preprocessing_of, transform_of
from ..models.description import describe_steps
from ..preprocessing.settings import ENOUGH_CARRIERS
from ..words import counted, layers_were, listed
from ._analysis import Analysis
from ._sections.base import Topic
from ._tasks import Task

_COVARIATES = (
    "Of the covariates, numbers were standardised, each level of a category got an indicator, and "
    "a missing value stood at the training mean."
)


def data_and_preparation(analysis: Analysis, task: Task) -> Iterator[str]:
    layers, covariates = analysis.layers, analysis.covariates
    inputs = f"{counted(len(layers), 'omics layer')} ({listed(layers)})"
    if covariates:
        inputs += f" and {counted(len(covariates), 'clinical covariate')} ({listed(covariates)})"
    release = analysis.result.get("versions", {}).get("omicweft") or version("omicweft")
    yield f"We predicted {task.described()} from {inputs} with omicweft {release}."
    yield from task.design()
    if analysis.is_validation:
        yield (
            "The model, with its preprocessing, had been fitted on another cohort with omicweft "
            f"{analysis.params['version']}."
        )
        yield from analysis.params.get("steps", ())
        return
    yield from _filters(analysis)
    if analysis.model is not None:
        yield from describe_steps(analysis.model.fit_)
    elif steps := analysis.result.get("unstored", {}).get("steps"):
        yield steps
    if covariates:
        yield _COVARIATES
    yield "All of this, and any choice of features, was learned from each fit's training patients."


def _filters(analysis: Analysis) -> Iterator[str]:
    preprocessing = preprocessing_of(analysis.data, analysis.key)
    settings = {name: preprocessing.of_layer(name) for name in analysis.overview["layer"]}
    used = {name: setting for name, setting in settings.items() if setting["use"]}

    def each(setting: str, say: Callable[[Any], str]) -> str:
        texts = {name: say(used[name][setting]) for name in used}
        if len(set(texts.values())) == 1:
            return texts.popitem()[1]
        return listed(f"{text} ({name})" for name, text in texts.items())

    percent, flat = "{:.0%}".format, "constant"
    if any(setting["min_sd"] for setting in used.values()):
        flat = f"if they had a standard deviation of at most {each('min_sd', str)}"
    yield (
        f"Features were dropped if missing in over {each('max_missing', percent)} of the training "
        f"patients, non-zero in under {each('min_nonzero', percent)}, or {flat}."
    )
    if calls := [name for name in analysis.layers if _holds_calls(analysis, name)]:
        yield f"In {listed(calls)}, a call in {ENOUGH_CARRIERS} patients was common enough to keep."
    if empty := [name for name in used if name not in analysis.layers]:
        yield f"{layers_were(empty)} not used, as no feature passed these filters."
    if unused := [name for name in settings if name not in used]:
        yield f"{layers_were(unused)} left out."


def _holds_calls(analysis: Analysis, layer: str) -> bool:
    return transform_of(analysis.data, analysis.key, layer).of_calls


def model(analysis: Analysis, task: Task) -> Iterator[str]:
    if analysis.is_validation:
        yield from analysis.params["description"]
        return
    if analysis.model is not None:
        yield from analysis.model.describe()
    else:
        standard = f"The model was the standard method {analysis.name}."
        yield analysis.result.get("unstored", {}).get("description", standard)
    if analysis.covariates:
        yield (
            f"The covariates bypassed feature selection and entered a {task.terms.ridge} of their "
            "own, whose score was pooled with those of the omics by a learned weight."
        )
    yield f"The model averages {analysis.params['inner_folds']} fits, each without one inner fold."
    yield from task.calibration()
    if analysis.model is not None and analysis.model.fit_.calibrator.stacking.subsets is not None:
        yield "Subsets of the layers were calibrated apart, by hiding the others' held-out scores."


def evaluation(analysis: Analysis, task: Task) -> Iterator[str]:
    result = analysis.result
    yield f"Performance was measured on {result['design']}."
    if "left out in turn" in result["design"]:
        yield "A left-out batch was aligned on its patients' values, and none of their outcomes."
    elif "test patients" in result["design"] and batch_of(analysis.data, analysis.key):
        yield "Any batch of test patients alone was aligned on their values, not their outcomes."
    yield result.get("intervals", "The 95% intervals are from a Bayesian bootstrap.")
    yield from task.metrics()
    if analysis.added_value is not None:
        yield (
            "The covariates alone and the omics alone were scored on the same patients, and the "
            "gain from the omics is the paired difference between both and the covariates alone."
        )
    if rivals := analysis.rivals:
        same = all(analysis.evaluation[field] == result[field] for field in ("design", "seed"))
        where = "in the same way" if same else f"on {analysis.evaluation['design']}"
        verb = "was" if len(rivals) == 1 else "were"
        yield f"For comparison, {listed(rivals)} {verb} scored {where}."


def software(analysis: Analysis, task: Task) -> Iterator[str]:
    yield f"The random seed was {analysis.result['seed']}."
    versions = sorted(analysis.result.get("versions", {}).items())
    if names := [f"{name} {release}" for name, release in versions if name != "omicweft"]:
        yield f"The software environment was {listed(names)}."


PARTS: dict[Topic, Callable[[Analysis, Task], Iterable[str]]] = {
    "Data": data_and_preparation,
    "Model": model,
    "Evaluation": evaluation,
    "Markers": lambda *_: (),
    "Software": software,
}
"""How each paragraph begins. The sections add the rest."""
