"""The work behind demo, run, fit and predict."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click
from mudata import MuData

from .. import datasets, get, io, parallel, report
from ..atomic import check_writable
from ..data.columns import column, split_roles
from ..errors import InputError, examples
from ..evaluation.design import FOLDS, Design
from ..evaluation.evaluate import evaluate, with_baselines
from ..evaluation.permutation import permutation_test
from ..explain.stability import PAIRS
from ..models import Model, load
from ..models._registry import DEFAULT_MODELS, STORABLE, resolve_all
from ..tasks.study import Study
from ..tl._attribute import record_attribution
from ..tl._fitted import fitted_of
from ..tl._record import check_key, record_evaluation, record_model, settings_of
from ..tl._stability import record_stability
from . import _inputs, _results
from ._summary import (
    cohort_summary,
    marker_summary,
    prediction_summary,
    reasons_in_words,
    result_summary,
    separator_summary,
    target_summary,
)

DEMO_TARGET = "C1A.C1B"
PAIRS_AFTER_ONE_FIT = 3
"""A run with a split trains one model, which more refits than these would outlast."""


def demo(**options: Any) -> None:
    click.echo("miniacc: adrenocortical carcinoma from TCGA. Can we tell its two subtypes apart?\n")
    data = datasets.miniacc()
    models = resolve_all(DEFAULT_MODELS, backend="python")
    _evaluate_and_write(data, Design.of(data, DEMO_TARGET), models, options)


def run(**options: Any) -> None:
    models = _inputs.models(options["models"] or DEFAULT_MODELS, options)
    data = _inputs.read(options)
    design = Design.of(
        data,
        _inputs.target(options),
        split=options["split"],
        group=options["group"],
        folds=options["folds"] or FOLDS,
        repeats=options["repeats"] or 1,
        seed=options["seed"],
    )
    _evaluate_and_write(data, design, with_baselines(design, models), options)


def _evaluate_and_write(
    data: MuData, design: Design, models: dict[str, Model], options: Mapping[str, Any]
) -> None:
    if (pairs := options.get("stability")) is None:
        pairs = PAIRS if design.folds else PAIRS_AFTER_ONE_FIT
    check_key(data, next(iter(models)), design.training.outcome.name)
    for model in models.values():
        model.check(design.training)
    # The backend changes no result, so it does not make another job.
    settings = {
        "target": design.training.outcome.name,
        "positive": options.get("positive"),
        "permutations": options.get("permutations", 0),
        "seed": design.seed,
        "stability": pairs,
        "models": [[name, settings_of(own) | {"backend": None}] for name, own in models.items()],
    }
    fingerprint = _results.fingerprint(design, settings)
    job = {"fingerprint": fingerprint, "omicweft": version("omicweft"), **settings}
    # A fit does record its backend, so it is reused only for the same one.
    backends = [model.get_params().get("backend") for model in models.values()]
    with (
        _inputs.workers(options),
        _results.claim(options["out"], fingerprint, options["overwrite"]) as fits,
        parallel.resuming(fits, f"{fingerprint} {backends}", _say_resumed),
    ):
        _carry_out(job, data, design, models, options)


def _say_resumed(found: int, wanted: int) -> None:
    click.echo(f"Resuming: {found} of {wanted} fits were finished by an earlier run.")


def _carry_out(
    job: Mapping[str, Any],
    data: MuData,
    design: Design,
    models: dict[str, Model],
    options: Mapping[str, Any],
) -> None:
    (key, first), out = next(iter(models.items())), options["out"]
    positive, permutations, pairs = job["positive"], job["permutations"], job["stability"]
    click.echo(cohort_summary(design, first.preprocessing))

    n_jobs = _inputs.n_jobs(options["jobs"])
    evaluation = evaluate(
        design, models, positive=positive, final=True, n_jobs=n_jobs, progress=True
    )
    tables = {}
    if permutations:
        tables["permutation_test"] = permutation_test(
            evaluation, models, permutations, n_jobs, True
        )
    record_model(data, key, evaluation)
    record_evaluation(data, "evaluation", evaluation, **tables)
    fitted = fitted_of(data, key, evaluation.final_model)
    record_attribution(data, key, fitted)
    if pairs:
        record_stability(data, key, fitted, pairs, None, design.seed, n_jobs, True)
    markers, gains = get.biomarkers(data, key), evaluation.added_value
    writers: dict[str, Callable[[Path], None]] = {
        "report.html": partial(report.write, data, key=key),
        "metrics.csv": partial(io.write_table, evaluation.metrics),
        "comparisons.csv": partial(io.write_table, evaluation.comparisons),
        **({"added_value.csv": partial(io.write_table, gains)} if len(gains) else {}),
        "predictions.csv": partial(io.write_table, get.predictions(data, key)),
        "biomarkers.csv": partial(io.write_table, markers),
        "results.h5mu": partial(io.write_h5mu, data),
        **({"model.omicweft": evaluation.final_model.save} if first.storable else {}),
    }
    _results.publish(out, job, writers)
    click.echo(result_summary(evaluation, evaluation.final_model))
    click.echo(marker_summary(markers, evaluation.omics_beat_chance))
    if (separators := data.uns[key].get("perfect_separators")) is not None:
        click.echo(separator_summary(separators))
    for table in tables.values():
        click.echo(f"\nPermutation test\n{table.round(3).to_string(index=False)}")
    click.echo(f"\nWrote {', '.join(writers)} to {out}")


def fit(model: str, output: Path, **options: Any) -> None:
    [estimator] = _inputs.models([model], options).values()
    if not estimator.storable:
        raise InputError(f"{model!r} is for evaluation only: fit {examples(STORABLE, 9)}.")
    _inputs.check_output(output, options | {"model": model})
    data = _inputs.read(options)
    trains = options["split"] is None or split_roles(column(data, options["split"], "split"))[0]
    training = Study.of(data, _inputs.target(options), options["group"]).training(trains)
    check_writable(output)
    with _inputs.workers(options):
        estimator.fit_study(training, _inputs.n_jobs(options["jobs"]), progress=True)
    estimator.save(output)
    click.echo(f"{target_summary(training)}\nFitted {model}, and wrote {output}")


def predict(output: Path, explain: bool, **options: Any) -> None:
    _inputs.check_output(output, options)
    model = load(options["model"])
    data = _inputs.read(options, model.features_)
    table = model.predict_table(data)
    if explain:
        table["reasons"] = table["sample"].map(reasons_in_words(get.reasons(data, model)))
    io.write_table(table, output)
    click.echo(f"Predicted {prediction_summary(table, model.task_)}, and wrote {output}")
