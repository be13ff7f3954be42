"""Fitted models from their stored form."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .. import storage
from ..errors import InputError
from ._base import Model
from ._fit import ModelState


def restore(form: Mapping[str, Any]) -> Model:
    """The fitted model that a stored form in ``uns`` holds."""
    with _refusing("The model in uns is damaged: read the data again, or refit the model."):
        return _verified(form)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model written by :meth:`~omicweft.models.Model.save`. No code in the file runs."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file {str(path)!r}.")
    with _refusing(
        f"{str(path)!r} is not a whole omicweft model file: copy it again, or refit the model."
    ):
        return _verified(storage.read(path))


def _verified(form: Mapping[str, Any]) -> Model:
    content = storage.decode(form)
    model = content["model"]
    if not (isinstance(model, Model) and isinstance(content["fit"], ModelState)):
        raise TypeError("something else is stored")
    model.fit_ = content["fit"]
    with warnings.catch_warnings(action="ignore"):
        model.verify()
    return model


@contextmanager
def _refusing(message: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a damaged model fails in many ways, all with one meaning
        raise InputError(message) from error
