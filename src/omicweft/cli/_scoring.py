"""The work behind the commands that use a saved model."""

from pathlib import Path
from typing import Any

import click
import pandas as pd

from .. import io
from ..models import load
from . import _inputs
from ._own_files import is_predictions


def predict(output: Path, explain: bool, **options: Any) -> None:
    _inputs.check_output(output, is_predictions, options)
    model = load(options["model"])
    data = _inputs.read(options, model.features_)
    table = model.predict_table(data)
    if explain:
        from .. import get

        table["reasons"] = table["sample"].map(_in_words(get.reasons(data, model)))
    io.write_table(table, output)
    click.echo(f"Predicted {_counts(table)}, and wrote {output}")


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
