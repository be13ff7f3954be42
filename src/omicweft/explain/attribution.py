"""A model's calibrated log-odds, shared out among the original features.

Calibrated logits are a weighted sum over parts, so each part is explained alone, in the way that
suits it, and the results are added with the same weights.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from joblib import delayed
from torch import Tensor

from ..data.cohort import Cohort
from ..models import Model
from ..nn.training import reproducible
from ..parallel import run_here
from .ablation import falls
from .fitted import HeldOutModel
from .gradients import STEPS, integrated_gradients
from .pieces import Piece

_PATIENTS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Attribution:
    """By layer, on the features that the model uses."""

    features: dict[str, pd.Index]
    values: dict[str, np.ndarray]
    """Patients × features × classes: a class's logit, less the mean logit of the others.

    For numbers and survival, the second column is the push on the value or on the log hazard.
    """
    deviations: dict[str, np.ndarray]
    """Patients × features: the scaled value, less its training mean."""
    present: dict[str, np.ndarray]
    proba: np.ndarray
    """What was explained; NaN for a patient who was not."""

    @classmethod
    def empty(cls, model: Model, patients: int) -> Self:
        features = {
            name: pd.Index(own.features, dtype=object)
            for name, own in model.fit_.expectations.items()
        }
        classes = len(model.fit_.classes)
        return cls(
            features,
            {n: np.zeros((patients, len(own), classes), np.float32) for n, own in features.items()},
            {n: np.zeros((patients, len(own)), np.float32) for n, own in features.items()},
            {n: np.zeros(patients, bool) for n in features},
            np.full((patients, classes), np.nan),
        )

    @property
    def explained(self) -> np.ndarray:
        return ~np.isnan(self.proba[:, 0])

    def insert(self, rows: np.ndarray, other: Self) -> None:
        """Take over the attribution of the patients at `rows`, on the same features."""
        self.proba[rows] = other.proba
        for name in self.features:
            self.values[name][rows] = other.values[name]
            self.deviations[name][rows] = other.deviations[name]
            self.present[name][rows] = other.present[name]

    def fill(
        self, model: Model, cohort: Cohort, rows: np.ndarray, ablate: bool, steps: int
    ) -> None:
        """Explain the patients at `rows` of an admitted cohort."""
        rows = rows[cohort.measured[rows]]
        with reproducible():
            for start in range(0, len(rows), _PATIENTS_AT_ONCE):
                self._fill(model, cohort, rows[start : start + _PATIENTS_AT_ONCE], ablate, steps)

    def _fill(
        self, model: Model, cohort: Cohort, rows: np.ndarray, ablate: bool, steps: int
    ) -> None:
        fit, classes = model.fit_, len(model.fit_.classes)
        each = [fitted.decision_function(cohort.take(rows), classes) for fitted in fit.learners]
        self.proba[rows] = fit.calibrator.stacking.apply(model.evidence(each, model.task_))
        scores = np.concatenate(each, axis=1)
        weights = fit.calibrator.stacking.part_weights(~np.isnan(scores[..., 0]))
        weights = (weights * fit.calibrator.score_unit * classes / (classes - 1)).astype(np.float32)
        parts = [(f.members, part) for f in fit.with_role("omics") for part in f.parts]
        for at, (members, part) in enumerate(parts):
            has = ~np.isnan(scores[:, at, 0])
            if not has.any():
                continue
            patients, among = rows[has], cohort.take(rows[has])
            pieces = [piece for member in members if (piece := Piece.of(member, part, among))]
            self._note_inputs(pieces, patients)
            explained = _of_part(pieces, scores[has, at], model.link(model.task_), ablate, steps)
            for name, features, values in explained:
                cells = np.ix_(patients, self.features[name].get_indexer(features))
                shares = fit.calibrator.stacking.mixed(values)
                self.values[name][cells] += shares * weights[has, at, None, None]

    def _note_inputs(self, pieces: list[Piece], patients: np.ndarray) -> None:
        for piece in pieces:
            for name, features, deviations in piece.by_layer(piece.values - piece.baseline):
                cells = np.ix_(patients, self.features[name].get_indexer(features))
                self.deviations[name][cells] = deviations
            for name, has in zip(piece.layers, piece.present.T, strict=True):
                self.present[name][patients[has]] = True


def attribute(
    model: Model, cohort: Cohort, *, ablate: bool = False, steps: int = STEPS
) -> Attribution:
    """Explain an admitted cohort with the whole model."""
    attribution = Attribution.empty(model, len(cohort))
    attribution.fill(model, cohort, np.arange(len(cohort)), ablate, steps)
    return attribution


def attribute_held_out(
    fitted: HeldOutModel, *, ablate: bool = False, steps: int = STEPS, n_jobs: int | None = None
) -> Attribution:
    """Explain training patients with the members that left them out, and others with all."""
    cohort, trained = fitted.cohort, fitted.trained
    attribution = Attribution.empty(fitted.model, len(cohort))
    # The whole model has every member, so its patients take longest and go first.
    parts = [(fitted.model, np.setdiff1d(np.arange(len(cohort)), trained))]
    parts += [(model, trained[rows]) for model, rows in fitted.folds()]
    batches = [
        (model, rows[start : start + _PATIENTS_AT_ONCE])
        for model, rows in parts
        for start in range(0, len(rows), _PATIENTS_AT_ONCE)
    ]
    tasks = [
        delayed(attribute)(model, cohort.take(rows), ablate=ablate, steps=steps)
        for model, rows in batches
    ]
    for found, (_, rows) in zip(run_here(tasks, n_jobs), batches, strict=True):
        attribution.insert(rows, found)
    return attribution


def _of_part(
    pieces: list[Piece],
    scores: np.ndarray,
    link: Callable[[Tensor], Tensor] | None,
    ablate: bool,
    steps: int,
) -> Iterator[tuple[str, pd.Index, np.ndarray]]:
    """Terms of a part's attribution, with zero mean over the classes: layer, features, values."""
    forwards = [] if ablate else [own for piece in pieces if (own := piece.differentiable())]
    if len(forwards) == len(pieces):
        found = integrated_gradients(pieces, forwards, link or torch.clone, scores.shape[1], steps)
        for piece, values in zip(pieces, found, strict=True):
            yield from piece.by_layer(values)
        return
    terms = (term for piece in pieces for term in piece.by_layer(falls(piece) / len(pieces)))
    for name, features, fall in terms if link is None else _linked(list(terms), scores, link):
        yield name, features, fall - fall.mean(axis=2, keepdims=True)


def _linked(
    terms: list[tuple[str, pd.Index, np.ndarray]],
    scores: np.ndarray,
    link: Callable[[Tensor], Tensor],
) -> Iterator[tuple[str, pd.Index, np.ndarray]]:
    """Falls in evidence from the members' falls in score, which must be added up first."""
    [name] = {name for name, _, _ in terms}
    features = pd.Index(sorted({key for _, own, _ in terms for key in own}), dtype=object)
    total = np.zeros((len(scores), len(features), scores.shape[1]))
    for _, own, fall in terms:
        total[:, features.get_indexer(own)] += fall
    whole = torch.from_numpy(scores[:, None])
    change = (link(whole) - link(whole - torch.from_numpy(total))).numpy()
    yield name, features, change * total.any(axis=2, keepdims=True)
