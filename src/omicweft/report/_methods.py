"""What was done, in sentences that follow the fitted model and not its defaults."""

from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import version
from typing import Any

from ..evaluation.inference import RESAMPLES
from ..preprocessing.scaling import LARGEST_Z
from ._analysis import Analysis
from ._learners import describe_model
from ._tasks import Task
from ._words import counted, listed

_TRANSFORMS = {
    "counts": "taken as counts, corrected for depth if enough features show it, and logged",
    "abundances": "taken as abundances, and logged",
    "proportions": "taken as proportions, and given the arcsine square-root transform",
    "binary": "taken as present or absent, and not transformed",
    "normalised": "taken as normalised already, and not transformed",
}
_SCALES = {"standard": "z-scores", "unit": "the range 0 to 1"}
_RANKINGS = {
    "integrated_gradients": "their mean absolute attribution to {score} (Integrated Gradients "
    "from the training mean, and ablation where a method has no gradient)",
    "ablation": "the mean absolute change in {score} when each was set to its training mean",
    "f1": "the fall in F1 when each was set to its training mean",
}
_COVARIATES = (
    "The covariates ({}) were not filtered. Numbers were standardised, each level of a category "
    "got an indicator, and a missing value stood at the training mean."
)


def preparation(analysis: Analysis) -> list[str]:
    """What was done to the measurements."""
    layers = analysis.overview["layer"]
    settings = {name: analysis.preprocessing.of_layer(name) for name in layers}
    used = {name: own for name, own in settings.items() if own["use"]}

    def each(setting: str, say: Callable[[Any], str]) -> str:
        texts = {name: say(own[setting]) for name, own in used.items()}
        if len(set(texts.values())) == 1:
            return texts.popitem()[1]
        return listed(f"{text} ({name})" for name, text in texts.items())

    percent = "{:.0%}".format
    flat = any(own["min_sd"] for own in used.values())
    constant = f"had a standard deviation of at most {each('min_sd', str)}" if flat else "constant"
    kinds = analysis.overview[layers.isin(analysis.layers)].groupby("taken as")["layer"]
    empty = [name for name in used if name not in analysis.layers]
    unused = [name for name in settings if name not in used]
    return [
        f"Features were dropped if missing in over {each('max_missing', percent)} of the training "
        f"patients, non-zero in under {each('min_nonzero', percent)}, or "
        f"{'if they ' * flat}{constant}.",
        *(f"{_subject(list(names))} {_TRANSFORMS[kind]}." for kind, names in kinds),
        "Missing values were filled with the training mean. Values were bounded by the training "
        f"range and by {LARGEST_Z:g} standard deviations, and scaled to "
        f"{each('scale', _SCALES.__getitem__)}.",
        *([f"{_subject(empty)} not used, as no feature passed these filters."] if empty else []),
        *([f"{_subject(unused)} left out."] if unused else []),
        *([_COVARIATES.format(listed(analysis.covariates))] if analysis.covariates else []),
    ]


def _subject(layers: list[str]) -> str:
    return f"The layer {layers[0]} was" if len(layers) == 1 else f"The layers {listed(layers)} were"


def methods(analysis: Analysis, task: Task) -> str:
    """A paragraph for a paper."""
    return " ".join(_sentences(analysis, task))


def _sentences(analysis: Analysis, task: Task) -> Iterator[str]:
    result, params = analysis.result, analysis.result["params"]
    versions = dict(result.get("versions", {}))
    own_version = versions.pop("omicweft", None) or version("omicweft")
    layers = analysis.layers
    inputs = f"{counted(len(layers), 'omics layer')} ({listed(layers)})"
    if covariates := analysis.covariates:
        inputs += f" and {counted(len(covariates), 'clinical covariate')} ({listed(covariates)})"
    yield f"We predicted {task.described()} from {inputs} with omicweft {own_version}."
    yield from describe_model(analysis, task)
    if covariates:
        yield (
            f"The covariates bypassed feature selection and entered a {task.ridge} of their own, "
            "whose score was pooled with those of the omics by a weight learned in calibration."
        )
    yield (
        "Filtering, transformation, imputation, scaling and feature selection were fitted on the "
        "training patients of each fit alone."
    )
    yield f"The model averages {params['inner_folds']} fits, each without one inner fold."
    yield from task.calibration()
    design = str(result["design"])
    corrected = ", widened by Nadeau and Bengio's correction" * ("cross-validation" in design)
    yield (
        f"Performance was measured on {design}, with 95% intervals from {RESAMPLES} Bayesian "
        f"bootstrap resamples{corrected}."
    )
    yield from task.metrics()
    if analysis.added_value is not None:
        yield (
            "The covariates alone and the omics alone were scored on the same patients, and the "
            "gain from the omics is the paired difference between both and the covariates alone."
        )
    if rivals := analysis.rivals:
        same = all(analysis.evaluation[f] == result[f] for f in ("design", "seed"))
        where = "in the same way" if same else f"on {analysis.evaluation['design']}"
        yield f"For comparison, {listed(rivals)} {_were(rivals)} scored {where}."
    if analysis.markers is not None:
        yield from _ranking(result, task)
        if covariates:
            yield "The ranking of the features was not adjusted for the covariates."
    software = listed(f"{name} {own}" for name, own in sorted(versions.items()))
    yield f"The random seed was {result['seed']}." + f" The software was {software}." * bool(
        software
    )


def _were(names: list[str]) -> str:
    return "was" if len(names) == 1 else "were"


def _ranking(result: Mapping[str, Any], task: Task) -> Iterator[str]:
    attribution = result["attribution"]
    ranking = _RANKINGS[attribution["method"]].format(score=task.score)
    yield f"Features were ranked by {ranking}, in {attribution['patients']} patients."
    if stability := result.get("stability"):
        yield (
            f"Stability is the share of refits, on {counted(stability['n_pairs'], 'pair')} of "
            f"disjoint halves of the training patients, in which a feature was in the top "
            f"{stability['top']}."
        )
    if panel := result.get("panel"):
        yield (
            f"A panel of {counted(panel['size'], 'feature')} was chosen by {panel['folds']}-fold "
            "cross-validation, with the ranking repeated in each fold."
        )
