"""From the commands' options to data and models."""

import ast
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import click
from mudata import MuData

from .. import io, parallel
from ..atomic import check_writable
from ..data.columns import column, has_column, settle_case
from ..errors import InputError
from ..parallel.shared import mapped
from ..workflow.folder import is_part_of_a_job
from ._reading import input_paths, pairs, reading_options


def read(options: Mapping[str, Any], features: Mapping[str, Sequence[str]] | None = None) -> MuData:
    data = io.read(**reading_options(options), features=features)
    settle_columns(data, options)
    if "jobs" in options and parallel.processes(options["jobs"]) > 1 and not options["scheduler"]:
        click.get_current_context().with_resource(mapped(data.mod.values()))
    return data


def settle_columns(data: MuData, options: Mapping[str, Any]) -> None:
    if how := options.get("label_case"):
        settle_case(data, options["target"], how)
    for name in options.get("categorical", ()):
        data.obs[name] = column(data, name, "categorical").astype("category")


def read_test(options: Mapping[str, Any], training: MuData) -> MuData:
    """The options that name the training cohort's files do not apply to it."""
    own = {"path": options["test"], "layers": {}, "samples": (), "skip": (), "ids": {}}
    features = {name: list(layer.var_names) for name, layer in training.mod.items()}
    given: dict[str, Any] = reading_options(options) | own | {"patients_in": "auto"}
    data = io.read(**given, features=features)
    if (how := options.get("label_case")) and has_column(data, options["target"]):
        settle_case(data, options["target"], how)
    for name in options["categorical"]:
        if has_column(data, name):
            data.obs[name] = column(data, name, "categorical").astype("category")
    return data


def outcome(options: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that say, beside the target, what to predict and from what."""
    return {
        **survival(options),
        "entry": options["entry"],
        "task": options["task"],
        "times": options["at"] or None,
        "covariates": options["covariate"],
    }


def survival(options: Mapping[str, Any]) -> dict[str, Any]:
    time = options["time"]
    return {
        "time": list(time) if len(time) > 1 else next(iter(time), None),
        "event": options["event"] or None,
    }


def settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """What ``--set`` gives each model that takes it."""
    return {name: _value(text) for name, text in pairs("--set", options["settings"]).items()}


def workers(options: Mapping[str, Any]) -> AbstractContextManager[None]:
    """Within this block, fits go to the cluster of ``--scheduler``, if there is one."""
    return parallel.cluster(address) if (address := options.get("scheduler")) else nullcontext()


def check_output(output: Path, own: Callable[[Path], bool], options: Mapping[str, Any]) -> None:
    """Refuse to replace an input or, unless told to, a file that is not the command's `own`."""
    inputs = input_paths(options)
    if isinstance(options.get("model"), Path):
        inputs.append(options["model"])
    given = [path.resolve() for path in inputs]
    has_content = output.is_file() and output.stat().st_size > 0
    in_folder = has_content and output.resolve().parent in given and not own(output)
    if output.resolve() in given or in_folder:
        raise InputError(f"{str(output)!r} is among the inputs: write the result somewhere else.")
    if has_content and not options["overwrite"] and (not own(output) or is_part_of_a_job(output)):
        raise InputError(
            f"{str(output)!r} exists, and this command did not write it: choose another -o, or "
            "pass --overwrite."
        )
    check_writable(output)


def check_folder(options: Mapping[str, Any]) -> None:
    """Refuse to replace a job whose files this one reads."""
    others = (options.get(name) for name in ("model", "test", "training"))
    for path in (*input_paths(options), *filter(None, others)):
        if path.resolve().parent == options["out"].resolve() and is_part_of_a_job(path.resolve()):
            raise InputError(
                f"The input {str(path)!r} is among the results that this job would replace: "
                "choose another --out."
            )


def _value(text: str) -> Any:
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except ValueError, SyntaxError:
        return text
