"""The work behind demo, run and fit."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from .. import datasets, parallel
from ..data.columns import column, split_roles
from ..errors import InputError, examples
from ..models import Model
from ..models.registry import DEFAULT_MODELS, STORABLE
from ..tasks.study import Study
from ..tasks.target import Target
from ..workflow import job
from ..workflow.choices import chosen_models
from ..workflow.summary import target_summary
from . import _inputs
from ._own_files import is_model
from ._reading import pairs

DEMO_TARGET = "C1A.C1B"
_AS_GIVEN = (
    "out",
    "split",
    "group",
    "batch",
    "folds",
    "repeats",
    "by",
    "positive",
    "threshold",
    "permutations",
    "stability",
    "panel",
    "overwrite",
)
"""The options of ``run`` that have the same name and value in Python."""


def demo(out: Path, jobs: int | None, overwrite: bool) -> None:
    click.echo("miniacc: adrenocortical carcinoma from TCGA. Can we tell its two subtypes apart?\n")
    job.run(datasets.miniacc(), DEMO_TARGET, out=out, n_jobs=jobs, overwrite=overwrite)


def run(**options: Any) -> None:
    models = _models(options["models"] or DEFAULT_MODELS, options)
    _inputs.check_folder(options)
    data = _inputs.read(options)
    with _inputs.workers(options):
        job.run(
            data,
            options["target"],
            models=models,
            test=options["test"] and _inputs.read_test(options, data),
            random_state=options["seed"],
            n_jobs=options["jobs"],
            **_inputs.outcome(options),
            **{name: options[name] for name in _AS_GIVEN},
        )


def fit(model: str, output: Path, **options: Any) -> None:
    [estimator] = _models([model], options).values()
    if not estimator.storable:
        raise InputError(f"{model!r} is for evaluation only: fit {examples(STORABLE, 9)}.")
    _inputs.check_output(output, is_model, options)
    data = _inputs.read(options)
    trains = options["split"] is None or split_roles(column(data, options["split"], "split"))[0]
    target = Target(options["target"], **_inputs.outcome(options))
    training = Study.of(data, target, options["group"], options["batch"]).training(trains)
    with _inputs.workers(options):
        estimator.fit_study(training, parallel.processes(options["jobs"]), progress=True)
    estimator.save(output)
    click.echo(f"{target_summary(training)}\nFitted {model}, and wrote {output}")


def _models(names: Sequence[str], options: dict[str, Any]) -> dict[str, Model]:
    return chosen_models(
        names,
        _inputs.settings(options),
        pairs("--transform", options["transform"]),
        random_state=options["seed"],
        backend=options["backend"],
        device=options["device"],
    )
