"""From the commands' options to data and models."""

import ast
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import joblib
from mudata import MuData

from .. import io, parallel
from ..data.columns import column, settle_case
from ..errors import InputError, examples
from ..models import Model, Preprocessing
from ..models._registry import resolve_all
from ..parallel._shared import mapped
from ..tasks.target import Target
from ._reading import pairs, reading_options

MOST_DEFAULT_JOBS = 8


def read(options: Mapping[str, Any], features: Mapping[str, Sequence[str]] | None = None) -> MuData:
    data = io.read(**reading_options(options), features=features)
    if how := options.get("label_case"):
        data.obs[options["target"]] = settle_case(column(data, options["target"], "target"), how)
    for name in options.get("categorical", ()):
        data.obs[name] = column(data, name, "categorical").astype("category")
    if "jobs" in options and n_jobs(options["jobs"]) > 1 and not options["scheduler"]:
        click.get_current_context().with_resource(mapped(data.mod.values()))
    return data


def target(options: Mapping[str, Any]) -> Target:
    return Target(
        options["target"],
        options["time"],
        options["event"] or None,
        options["task"],
        options["at"] or None,
        options["covariate"],
    )


def models(names: Sequence[str], options: Mapping[str, Any]) -> dict[str, Model]:
    """The named models, each with those of the user's settings that it takes."""
    settings = {name: _value(text) for name, text in pairs("--set", options["settings"]).items()}
    shared = {
        "random_state": options["seed"],
        "backend": options["backend"],
        "device": options["device"],
    }
    made = resolve_all(names, **shared | settings)
    if unknown := set(settings).difference(*(model.get_params() for model in made.values())):
        raise InputError(f"No chosen model has the setting {examples(sorted(unknown))}.")
    if transforms := pairs("--transform", options["transform"]):
        for model in made.values():
            model.preprocessing = replace(
                model.preprocessing or Preprocessing(), transform=transforms
            )
    return made


def n_jobs(jobs: int | None) -> int:
    return jobs or min(joblib.cpu_count(), MOST_DEFAULT_JOBS)


def workers(options: Mapping[str, Any]) -> AbstractContextManager[None]:
    """Within this block, fits go to the cluster of ``--scheduler``, if there is one."""
    return parallel.cluster(address) if (address := options.get("scheduler")) else nullcontext()


def check_output(output: Path, options: Mapping[str, Any]) -> None:
    """Refuse to write over an input."""
    inputs = [options["data"], options["samples"], *pairs("--layer", options["layer"]).values()]
    if isinstance(options["model"], Path):
        inputs.append(options["model"])
    given = [Path(path).resolve() for path in inputs if path]
    if output.resolve() in given or (output.exists() and output.resolve().parent in given):
        raise InputError(f"{str(output)!r} is among the inputs: write the result somewhere else.")


def _value(text: str) -> Any:
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except ValueError, SyntaxError:
        return text
