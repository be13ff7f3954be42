"""A page for each new patient."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from ..annotation import gene_symbols
from ..atomic import scratch_folder
from ..data.cohort import Cohort, feature_name
from ..explain import attribution
from ..get.records import Data
from ..models import Model
from ..pl.marker_names import shown_names
from ._files import check_replaceable
from ._html import templates
from ._reasons import Pushes, largest, reasons
from ._tasks import TASKS, Wording

_PLAIN = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[a-z0-9][\w.-]{0,79}", re.I | re.A)
"""A name that any file system takes; Windows keeps a few for its devices."""


def write_patients(data: Data, model: Model, folder: str | os.PathLike[str]) -> list[Path]:
    """Write an HTML page for each new patient: the prediction, and the reasons for it.

    A page opens offline, prints on one sheet, and tells nothing of any other patient.

    Parameters
    ----------
    data
        The new patients, as for :meth:`~omicweft.models.Model.predict_table`.
    model
        A fitted model.
    folder
        Where the pages go, as ``ID.html``. An ID that is no safe file name is shortened, and gets
        a suffix. Earlier pages are replaced, but no file that omicweft did not write.

    Returns
    -------
    The files, in the order of the patients.

    Examples
    --------
    >>> ow.report.write_patients(new, ow.load("model.omicweft"), "patients")  # doctest: +SKIP
    """
    cohort, folder = model.admit(data), Path(folder)
    predictions = model.assess(cohort).table()
    files = [folder / f"{name}.html" for name in _file_names(predictions["sample"])]
    check_replaceable(files)
    task, calibrator = TASKS[model.task_], model.fit_.calibrator
    time = calibrator.target_settings.get("time", "")
    competing = bool(getattr(calibrator, "competing_names", ()))
    wording = Wording(model.fit_.target, str(time), model.coverage, competing)
    cells = pd.DataFrame(task.prediction_cells(predictions, wording))
    pushes = _pushes(cohort, model, predictions, task.has_classes)
    groups = reasons(predictions, pushes, task.sides(predictions, wording), features=True)
    template = templates().get_template("patient.html")
    with scratch_folder(folder) as aside:
        for at, (file, bars) in enumerate(zip(files, groups, strict=True)):
            page = template.render(
                patient=predictions["sample"].iloc[at],
                target=wording.target,
                answered=pd.notna(predictions["prediction"].iloc[at]),
                facts=cells.iloc[at].items(),
                groups=bars,
                guide=task.guide,
                covariates=model.covariates_,
            )
            (aside / file.name).write_bytes(page.encode(errors="replace"))
        for file in files:
            (aside / file.name).replace(file)
    return files


def _file_names(patients: Iterable[str]) -> list[str]:
    """Distinct even where the file system ignores case."""
    alike = Counter(name.casefold() for name in patients)
    return [
        name
        if _PLAIN.fullmatch(name) and alike[name.casefold()] == 1
        else re.sub(r"[^A-Za-z0-9]+", "_", name)[:60]
        + f"+{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:12]}"
        for name in patients
    ]


def _pushes(
    cohort: Cohort, model: Model, predictions: pd.DataFrame, has_classes: bool
) -> dict[str, Pushes]:
    found = attribution.attribute(model, cohort)
    patients, towards = np.arange(len(cohort)), np.ones(len(cohort), int)
    if has_classes:
        towards = pd.Index(model.classes_).get_indexer(predictions["prediction"])
    pushes = {}
    for layer in [name for name, features in model.features_.items() if features]:
        values = found.values[layer][patients, :, towards]
        names = np.array([feature_name(key) for key in found.features[layer]], dtype=object)
        top, known = (
            largest(values),
            pd.DataFrame({"feature": names, "symbol": gene_symbols(names)}),
        )
        pushes[layer] = Pushes(
            found.present[layer],
            values.sum(axis=1, dtype=float),
            np.take_along_axis(values, top, 1),
            shown_names(known).to_numpy(object)[top],
            np.sign(np.nan_to_num(np.take_along_axis(found.deviations[layer], top, 1))).astype(int),
        )
    return pushes
