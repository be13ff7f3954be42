"""Fitted models from their stored form."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import storage
from ..errors import InputError
from ._base import Model


def restore(form: Mapping[str, Any]) -> Model:
    """The fitted model that a stored form holds."""
    content = storage.decode(form)
    content["model"].fit_ = content["fit"]
    return content["model"]


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model written by :meth:`~omicweft.models.Model.save`. No code in the file runs."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file {str(path)!r}.")
    try:
        model = restore(storage.read(path))
        model.verify()
    except InputError:
        raise
    except Exception as error:  # a damaged archive fails in many ways, all with one meaning
        raise InputError(
            f"{str(path)!r} is not a whole omicweft model file: copy it again, or refit the model."
        ) from error
    return model
