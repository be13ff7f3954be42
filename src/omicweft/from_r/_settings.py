"""The models and cohorts among R's settings, as Python's objects."""

from collections.abc import Mapping
from typing import Any

from .. import learners
from ..errors import InputError, check_choice
from ..models import Model, Preprocessing
from ..models.registry import resolve
from ._calls import apply, in_sequences
from ._cohorts import open_cohort

KIND = ".omicweft"
"""Marks a dict that stands for an object."""


def built(value: Any) -> Any:
    """`value`, with each description of an object replaced by that object."""
    if isinstance(value, list):
        return [built(item) for item in value]
    if not isinstance(value, dict):
        return value
    match value.get(KIND):
        case "estimator" if value["name"] in learners.__all__:
            return apply(getattr(learners, value["name"]), settings=built(value["settings"]))
        case "estimator":
            return estimator(value["name"], built(value["settings"]))
        case "preprocessing":
            return apply(Preprocessing, settings=value["settings"])
        case "learners":
            return [(name, built(learner)) for name, learner in value["learners"].items()]
        case "cohort":
            return open_cohort(value["source"])
    return {name: built(item) for name, item in value.items()}


def estimator(model: object, settings: Mapping[str, Any]) -> Model:
    if not isinstance(model, str | Model):
        raise InputError("`model` must be a model's name or an ow_estimator() of one.")
    made = resolve(model)
    known = made.get_params()
    for name in settings:
        check_choice(f"A setting of {made.name}", name, known)
    return made.set_params(**in_sequences(settings, known))
