"""The work behind the commands that use a saved model."""

from pathlib import Path
from typing import Any

import click
import pandas as pd

from .. import io
from ..models import load
from ..workflow.folder import is_part_of_a_job
from ..workflow.text import indented
from . import _inputs
from ._own_files import is_model, is_predictions


def adapt(output: Path, **options: Any) -> None:
    _inputs.check_output(output, is_model, options)
    model = load(options["model"])
    data = _inputs.read(options, model.features_)
    local = model.adapt(
        data, options["target"], batch=options["batch"], **_inputs.survival(options)
    )
    local.save(output)
    click.echo(f"Adapted to {data.n_obs} patients\n{indented(local.adaptation_)}")
    if len(changes := local.recalibration_):
        click.echo(f"Recalibrated, and scored by cross-fitting\n{indented(changes.round(3))}")
    click.echo(f"Wrote {output}")


def predict(output: Path, adapt: bool, pages: Path | None, explain: bool, **options: Any) -> None:
    _inputs.check_output(output, is_predictions, options)
    model = load(options["model"])
    data = _inputs.read(options, model.features_)
    if adapt:
        model = model.adapt(data)
        click.echo(f"Adapted to these patients\n{indented(model.adaptation_)}")
    table = model.predict_table(data)
    if explain:
        from .. import get

        table["reasons"] = table["sample"].map(_in_words(get.reasons(data, model)))
    if pages:
        from .. import report

        click.echo(f"Wrote {len(report.write_patients(data, model, pages))} pages to {pages}")
    io.write_table(table, output)
    click.echo(f"Predicted {_counts(table)}, and wrote {output}")


def validate(model: Path, training: Path | None, **options: Any) -> None:
    from ..workflow import validation

    _inputs.check_folder(options | {"model": model, "training": training})
    frozen, results = load(model), model.with_name("results.h5mu")
    if training is None and is_part_of_a_job(model) and is_part_of_a_job(results):
        training = results
    read_for = {"target": options["target"] or frozen.fit_.target}
    as_given = ("target", "group", "batch", "by", "positive", "threshold", "out", "overwrite")
    validation.validate(
        _inputs.read(options | read_for, frozen.features_),
        frozen,
        training=training and io.read(training),
        entry=options["entry"],
        **_inputs.survival(options),
        **{name: options[name] for name in as_given},
    )


def _counts(table: pd.DataFrame) -> str:
    if (answers := table["prediction"].dropna()).empty:
        return "nobody"
    if "low" in table:
        return f"{len(answers)} values from {answers.min():.4g} to {answers.max():.4g}"
    counts = answers.value_counts().sort_index()
    return ", ".join(f"{str(label)!r} ({count})" for label, count in counts.items())


def _in_words(reasons: pd.DataFrame) -> pd.Series:
    """For each patient: ``high rna:TP53 (+0.41); low protein:AKT (+0.2)``."""
    words = ["{3} {1}:{2} ({4:+.2g})".format(*row) for row in reasons.itertuples(index=False)]
    return pd.Series(words, reasons["sample"], object).groupby(level=0).agg("; ".join)
