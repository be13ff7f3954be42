"""Who the patients were, and what became of each in the analysis."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..data.columns import column, has_column
from ..evaluation.evaluate import Evaluation
from ..tasks.study import Study
from .kinds import KINDS
from .subgroups import MISSING, is_measurement, levels_of

MOST_CHARACTERISTICS = 30
MOST_LEVELS = 12
_MOST_CLASSES = 6
COLUMNS = ["characteristic", "level", "set", "patients", "count", "median", "q1", "q3"]


@dataclass(frozen=True, eq=False)
class Patients:
    """Some labelled patients, and the data that has their sheet."""

    data: MuData | AnnData
    study: Study


def in_development(
    data: MuData | AnnData, everyone: Study, evaluation: Evaluation, first: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """The characteristics and the flow of the patients on whom a model was built and scored."""
    design = evaluation.design
    training, scored = Patients(data, design.training), Patients(data, design.scored)
    sets, used = with_classes("all", training), {"trained the final model": design.training}
    if design.folds:
        used[f"scored in {design.folds}-fold cross-validation"] = design.scored
    else:
        sets, used["scored as test patients"] = (
            {"training": training, "test": scored},
            design.scored,
        )
    repeats = () if design.replicated is None else design.replicated["test"]
    return {
        "characteristics": characteristics(sets, first),
        "flow": flow(data, everyone, used | unanswered(evaluation), repeats),
    }


def unanswered(evaluation: Evaluation) -> dict[str, Study]:
    codes = next(iter(evaluation.held_out.values()))[0].codes
    lost = evaluation.design.scored.take(np.flatnonzero(codes < 0))
    return {"of those, not in the scores: no layer that the model uses": lost}


def characteristics(sets: Mapping[str, Patients], first: Sequence[str]) -> pd.DataFrame:
    """A paper's Table 1, of the sheet's columns with those named in `first` before the rest."""
    outcomes = {name: one.study.outcome for name, one in sets.items()}
    kind = KINDS[next(iter(outcomes.values())).task]
    stacked = pd.concat(
        {name: pd.DataFrame(kind.described(outcome)) for name, outcome in outcomes.items()}
    )
    sheet = {name: stacked[name] for name in stacked}
    for name in _plain_columns(sets, first):
        if name not in sheet and len(sheet) < MOST_CHARACTERISTICS:
            values = pd.concat({key: _values(one, name) for key, one in sets.items()})
            few = values.nunique() <= min(MOST_LEVELS, len(values) / 2)
            if name in first or (values.nunique() > 1 and (few or is_measurement(values))):
                sheet[name] = values
    rows = [row for name, values in sheet.items() for row in _summaries(name, values)]
    for name, one in sets.items():
        size = len(one.study)
        if (median := kind.follow_up(one.study.outcome)) is not None:
            rows.append(("follow-up (reverse Kaplan–Meier)", "", name, size, size, median))
        for layer in one.study.cohort.layers.values():
            rows.append(("has the layer", layer.name, name, size, layer.present.sum()))
    return pd.DataFrame([dict(zip(COLUMNS, row, strict=False)) for row in rows], columns=COLUMNS)


def with_classes(name: str, patients: Patients) -> dict[str, Patients]:
    """The patients as one set, and a set for each of a few classes."""
    sets, study = {name: patients}, patients.study
    if study.outcome.has_classes and len(study.outcome.classes) <= _MOST_CLASSES:
        for label, among in zip(study.outcome.classes, study.outcome.kinds, strict=True):
            if among.any():
                part = Patients(patients.data, study.take(np.flatnonzero(among)))
                sets[f"{study.outcome.name}: {label}"] = part
    return sets


def _plain_columns(sets: Mapping[str, Patients], first: Sequence[str]) -> list[str]:
    """The sheets' columns, without the results that earlier steps wrote there."""
    names = list(first)
    for one in sets.values():
        results = [k for k, v in one.data.uns.items() if isinstance(v, Mapping) and "layers" in v]
        written = tuple(f"{key}_" for key in results)
        names += [n for n in one.data.obs if n not in results and not str(n).startswith(written)]
    return [name for name in dict.fromkeys(names) if isinstance(name, str) and name]


def _values(patients: Patients, name: str) -> pd.Series:
    if not has_column(patients.data, name):
        return pd.Series(np.nan, range(len(patients.study)))
    values = column(patients.data, name, "characteristic").rename(index=str)
    return values[patients.study.cohort.patients].reset_index(drop=True)


def _summaries(name: str, values: pd.Series) -> Iterator[tuple]:
    measured = is_measurement(values)
    levels = None if measured else levels_of(values)
    for key, part in values.groupby(level=0, sort=False):
        size = len(part)
        if levels is None:
            known = part.dropna().astype(float)
            yield name, "", key, size, len(known), *known.quantile([0.5, 0.25, 0.75])
            if values.hasnans:
                yield name, MISSING, key, size, size - len(known)
        else:
            for level, count in levels[key].value_counts(sort=False).items():
                yield name, level, key, size, count


def flow(
    data: MuData | AnnData, whole: Study, used: Mapping[str, Study], replicated: Iterable[str]
) -> pd.DataFrame:
    """The patients in the data, those left out with the reason, and those `used` at each step."""
    absent = len(data.uns.get("patients_without_layers", ()))
    measured, known = whole.cohort.measured, whole.outcome.known
    taking_part = np.any([whole.cohort.patients.isin(s.cohort.patients) for s in used.values()], 0)
    repeats = whole.cohort.patients.isin(replicated)
    left_out = {
        "left out: no usable layer": absent + (~measured).sum(),
        "left out: outcome unknown": (measured & ~known).sum(),
        "left out: on neither side of the split": (
            measured & known & ~taking_part & ~repeats
        ).sum(),
        "left out: repeats a training patient": repeats.sum(),
    }
    rows = [
        ("in the data", len(whole) + absent, ""),
        *((step, count, "") for step, count in left_out.items() if count),
        *((step, len(s), s.outcome.observed().summary()) for step, s in used.items() if len(s)),
    ]
    return pd.DataFrame(rows, columns=["step", "patients", "outcomes"])
