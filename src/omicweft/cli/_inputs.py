"""From the commands' options to data and models."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
from mudata import MuData

from .. import io
from ..data.columns import column, settle_case
from ..errors import InputError, examples
from ..models import Model, Preprocessing
from ..models._registry import resolve_all

MOST_DEFAULT_JOBS = 8


def read(options: Mapping[str, Any], features: Mapping[str, Sequence[str]] | None = None) -> MuData:
    data = io.read(
        options["data"],
        layers=_pairs("--layer", options["layer"]) or None,
        samples=options["samples"],
        features=features,
        patients_in=options["patients_in"],
        decimal=options["decimal"],
    )
    if how := options.get("label_case"):
        data.obs[options["target"]] = settle_case(column(data, options["target"], "target"), how)
    return data


def models(names: Sequence[str], options: Mapping[str, Any]) -> dict[str, Model]:
    """The named models, each with those of the user's settings that it takes."""
    settings = {name: _value(text) for name, text in _pairs("--set", options["settings"]).items()}
    shared = {"random_state": options["seed"], "backend": options["backend"]}
    made = resolve_all(names, **shared | settings)
    if unknown := set(settings).difference(*(model.get_params() for model in made.values())):
        raise InputError(f"No chosen model has the setting {examples(sorted(unknown))}.")
    if transforms := _pairs("--transform", options["transform"]):
        for model in made.values():
            model.preprocessing = replace(
                model.preprocessing or Preprocessing(), transform=transforms
            )
    return made


def n_jobs(jobs: int | None) -> int:
    return jobs or min(joblib.cpu_count(), MOST_DEFAULT_JOBS)


def check_output(output: Path, options: Mapping[str, Any]) -> None:
    """Refuse to write over an input."""
    inputs = [options["data"], options["samples"], *_pairs("--layer", options["layer"]).values()]
    if isinstance(options["model"], Path):
        inputs.append(options["model"])
    given = [Path(path).resolve() for path in inputs if path]
    if output.resolve() in given or (output.exists() and output.resolve().parent in given):
        raise InputError(f"{str(output)!r} is among the inputs: write the result somewhere else.")


def _pairs(option: str, texts: Sequence[str]) -> dict[str, str]:
    if bad := [text for text in texts if "=" not in text]:
        raise InputError(f"{option} takes NAME=VALUE, not {examples(bad)}.")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts)}


def _value(text: str) -> Any:
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError):
        return text
