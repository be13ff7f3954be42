"""The job of ``omicweft validate``: a frozen model on a labelled cohort, written to a folder."""

import os
from pathlib import Path
from typing import Any

from .. import get, tl
from ..get.records import Data
from ..models import Model
from . import files, folder, summary
from .fingerprint import described, digest
from .text import say


def validate(
    data: Data,
    model: Model,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    verbose: bool = True,
    **settings: Any,
) -> None:
    """`tl.validate` with these `settings`, its findings printed, and its files in `out`."""
    if verbose and (notes := summary.reading_summary(data)):
        say(notes)
    tl.validate(data, model, **settings, key_added=files.VALIDATION)
    text = summary.validation_summary(data, files.VALIDATION)
    if out is not None:
        result = data.uns[files.VALIDATION]
        writers = files.of_validation(data, model.task_, by="subgroups" in result)
        # Nothing is trained, so the job is known by its results.
        tables = [get.held_out, get.metrics, get.thresholds, get.characteristics]
        found = [table(data, files.VALIDATION).round(8) for table in tables]
        by = list(get.subgroups(data, files.VALIDATION)["column"]) if "subgroups" in result else []
        job = described(digest([found, by]), {"target": result["target"], "validated": model.name})
        with folder.claim(Path(out), job["fingerprint"], writers, overwrite):
            text += summary.written(folder.publish(Path(out), job, writers), out)
    if verbose:
        say(text)
