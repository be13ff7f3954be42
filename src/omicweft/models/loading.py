"""Fitted models from their stored form."""

import os
import uuid
import warnings
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import learners, models, storage
from ..data.cohort import Cohort, Layer
from ..errors import InputError
from . import (
    _ensemble,  # noqa: F401  (registers its classes)
    admission,
)
from ._base import Model
from .description import describe_steps
from .state import ModelState

_UNSTORED: dict[str, Model] = {}


def keep(model: Model, holder: object) -> dict[str, Any]:
    """What a result records of its model.

    One that cannot be stored leaves its description, and stays in memory as long as `holder` does.
    """
    if model.storable:
        return {"model": model.stored_form()}
    _UNSTORED[token := uuid.uuid4().hex] = model
    weakref.finalize(holder, _UNSTORED.pop, token)
    description, steps = " ".join(model.describe()), " ".join(describe_steps(model.fit_))
    return {"unstored": {"token": token, "description": description, "steps": steps}}


def recall(unstored: Mapping[str, str]) -> Model:
    """The model that `keep` could not store."""
    if unstored["token"] not in _UNSTORED:
        raise InputError(
            "This model holds a method that cannot be stored without code, so it lasts only as "
            "long as the data object that it was fitted on: fit it again."
        )
    return _UNSTORED[unstored["token"]]


def restore(form: Mapping[str, Any]) -> Model:
    """The fitted model that a stored form in ``uns`` holds."""
    with _refusing("The model in uns is damaged: read the data again, or refit the model."):
        return _verified(form)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model written by :meth:`~omicweft.models.Model.save`. No code in the file runs.

    Parameters
    ----------
    path
        The model file, from this or any earlier release.

    Returns
    -------
    The fitted model.

    Examples
    --------
    >>> import omicweft as ow
    >>> ow.load("results/model.omicweft").predict_table(new_patients)  # doctest: +SKIP
    """
    if not Path(path).is_file():
        raise InputError(f"There is no model file {str(path)!r}.")
    with _refusing(
        f"{str(path)!r} is not a whole omicweft model file: copy it again, or refit the model."
    ):
        return _verified(storage.read(path))


def _verified(form: Mapping[str, Any]) -> Model:
    try:
        content = storage.decode(form)
    except storage.UnknownKindError:
        # Only the default model's classes are imported unasked: others need torch.
        for package in (models, learners):
            for name in package.__all__:
                getattr(package, name)
        content = storage.decode(form)
    model = content["model"]
    if not (isinstance(model, Model) and isinstance(content["fit"], ModelState)):
        raise TypeError("something else is stored")
    model.fit_ = content["fit"]
    with warnings.catch_warnings(action="ignore"):
        _verify(model)
    return model


def _verify(model: Model) -> None:
    """Score a blank patient, which fails unless all stored arrays fit together."""
    layers = {
        name: Layer.blank(name, expectation.features)
        for name, expectation in model.fit_.expectations.items()
    }
    blank = Cohort(pd.Index(["blank"]), layers)
    admission.judged(model.fit_, blank, model.prepare(blank))
    found = model.assess(blank).arrays
    if not all(np.isfinite(x).all() for name, x in found.items() if name != "interval"):
        raise ValueError("the model's numbers are not finite")


@contextmanager
def _refusing(message: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a damaged model fails in many ways, all with one meaning
        raise InputError(message) from error
