"""From a user's options to models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sklearn.base import BaseEstimator, clone

from ..errors import InputError, examples
from ..models import Model, Preprocessing
from ..models.registry import resolve_all

type Models = Sequence[str | BaseEstimator] | Mapping[str, str | BaseEstimator]


def chosen_models(
    models: Models,
    settings: Mapping[str, Any],
    transform: Mapping[str, str] | None,
    **shared: Any,
) -> dict[str, Model]:
    """The models, each with those of the `settings` that it has; one at least must have each.

    The `shared` settings go to models given by name, and none need have them.
    """
    made = {name: clone(model) for name, model in resolve_all(models, **shared).items()}
    if unknown := set(settings).difference(*(model.get_params() for model in made.values())):
        raise InputError(f"No chosen model has the setting {examples(sorted(unknown))}.")
    for model in made.values():
        known = model.get_params()
        model.set_params(**{name: value for name, value in settings.items() if name in known})
        if transform:
            model.preprocessing = replace(
                model.preprocessing or Preprocessing(), transform=transform
            )
    return made
