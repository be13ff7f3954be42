"""Each patient's prediction, and the reasons for it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from ... import get
from ...data.cohort import modalities
from ...get.measurements import z_scores
from ...pl.marker_names import named
from .._analysis import Analysis
from .._blocks import Block, Table, Text
from .._reasons import Pushes, largest, reasons
from .._tasks import Task
from .base import Section

_ROLES = {"out-of-fold": "held out"}


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    if not analysis.beats_chance:
        yield Text(
            "The model does not clearly beat chance, so these predictions should not be used.",
            warning=True,
        )
    predictions, wording = analysis.predictions, task.wording
    truths = analysis.truths.reindex(predictions["sample"]).reset_index(drop=True)
    cells: dict[str, object] = {"Patient": predictions["sample"].to_numpy()}
    if "role" in predictions and (roles := predictions["role"]).nunique() > 1:
        cells["Role"] = roles.replace(_ROLES).to_numpy()
    words, pushes = len(cells) + task.words, {}
    cells |= task.truth_cells(truths) | task.prediction_cells(predictions, wording)
    caption = f"No prediction comes from a model that was trained on that patient. {task.guide}"
    if not analysis.is_validation:
        used = _layers_used(analysis)
        if len(analysis.layers) > 1:
            cells["Layers used"] = [f"{count} of {used.shape[1]}" for count in used.sum(axis=1)]
        if "attribution" in analysis.result:
            pushes = {name: _pushes(analysis, task, name, used[name]) for name in used}
            caption += (
                " The reasons come from another such fit, so they need not add up to the "
                "prediction. A feature is high or low against the cohort's mean."
            )
            if analysis.covariates:
                caption += " The covariates' part is not shown."
    sides = task.sides(predictions, wording)
    yield Table(
        "patients",
        "Each prediction, and why" if pushes else "Each prediction",
        caption,
        pd.DataFrame(cells),
        words,
        data=pd.concat([predictions.reset_index(drop=True), truths], axis=1),
        details=list(reasons(predictions, pushes, sides, analysis.markers is not None)),
        shown=8,
    )


def _layers_used(analysis: Analysis) -> pd.DataFrame:
    """Patients × the model's layers: those that a patient has, less any that was unfamiliar."""
    predictions, present = analysis.predictions, get.layer_presence(analysis.data)[analysis.layers]
    used = present.reindex(predictions["sample"], fill_value=False)
    if "layers" in predictions:
        lists = [f"|{names}|" for names in predictions["layers"]]
        used &= np.array([[f"|{layer}|" in names for layer in used] for names in lists])
    return used


def _pushes(analysis: Analysis, task: Task, layer: str, used: pd.Series) -> Pushes:
    data, key, predictions = analysis.data, analysis.key, analysis.predictions
    mod = modalities(data)[layer]
    matrix = mod.layers[f"{key}_attribution"]
    columns = np.flatnonzero(np.ravel((matrix != 0).sum(axis=0)))
    columns = columns if len(columns) else np.zeros(1, int)
    values = matrix[:, columns].toarray() if sparse.issparse(matrix) else matrix[:, columns]
    rows = mod.obs_names.get_indexer(predictions["sample"])
    sign = np.ones((len(rows), 1))
    if task.has_classes and len(analysis.classes) == 2:
        # What is stored pushes towards the second class.
        sign[predictions["prediction"].map(str) == analysis.classes[0]] = -1
    top = largest(values)[rows]
    distinct, at = np.unique(columns[top], return_inverse=True)
    scores = z_scores(data, key, layer, distinct).reindex(predictions["sample"]).to_numpy()
    features = pd.DataFrame({"layer": layer, "feature": mod.var_names[distinct]}, dtype=object)
    names = named(data, key, features)["name"]
    return Pushes(
        used.to_numpy(),
        sign[:, 0] * values.sum(axis=1, dtype=float)[rows],
        sign * values[rows[:, None], top],
        names.to_numpy(object)[at],
        np.sign(np.nan_to_num(np.take_along_axis(scores, at, 1))).astype(int),
    )


SECTION = Section("Patients", blocks)
