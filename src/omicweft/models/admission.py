"""From a user's cohort to what a fitted model's learners take."""

import numpy as np

from ..alignment.batches import Alignment, warn_of_losses
from ..data.cohort import Cohort
from ..errors import Function, examples, warn
from ..guard import screening
from ..guard.names import known_layers, matched
from .state import ModelState


def alignment_of(state: ModelState) -> Alignment | None:
    """The alignment that new patients go through."""
    return state.alignment if state.adaptation is None else state.adaptation.alignment


def prepared(state: ModelState, given: Cohort) -> Cohort:
    """Under the model's names and on its scale, with every patient who has one of its layers."""
    cohort = known_layers(given, state.expectations)
    if state.adaptation is not None:
        cohort = state.adaptation.apply(cohort, state.expectations)
    elif state.alignment is not None:
        named = matched(cohort, state.expectations, state.alignment.read, {})
        warn_of_losses(named, cohort := state.alignment.apply(named))
    else:
        cohort = matched(cohort, state.expectations, {}, {})
    _warn_of_unscored(cohort, ~cohort.measured, "none of the model's layers")
    return cohort


def judged(state: ModelState, given: Cohort, cohort: Cohort) -> list[screening.Screening]:
    """Each layer of `cohort`, which is `given` once prepared."""
    return list(screening.screenings(cohort, state.expectations, _strangers(state, given)))


def screened(state: ModelState, given: Cohort, cohort: Cohort, refuse: bool = True) -> Cohort:
    """The prepared `cohort` without what is unfamiliar.

    A layer that has moved as a whole is refused or, without `refuse`, left out for everyone.
    """
    familiar = screening.screened(cohort, judged(state, given, cohort), refuse)
    if strangers := _strangers(state, given):
        warn(
            t"Patient {examples(strangers)} is from a batch that the model has not seen, and is "
            t"treated as of the nearest that it has: {Function('Model.adapt')} fits a new one."
        )
    _warn_of_unscored(cohort, cohort.measured & ~familiar.measured, "no familiar layer")
    return familiar


def layers_used(state: ModelState, cohort: Cohort) -> list[str]:
    """For each patient, the names of the layers that the prediction rests on."""
    used = cohort.only(name for name, known in state.expectations.items() if known.features)
    layers = used.layers.values()
    return [
        "|".join(layer.name for layer in layers if layer.rows[patient] >= 0)
        for patient in range(len(cohort))
    ]


def _strangers(state: ModelState, given: Cohort) -> list[str]:
    alignment = alignment_of(state)
    return [] if alignment is None else list(given.patients[alignment.strangers(given)])


def _warn_of_unscored(cohort: Cohort, lost: np.ndarray, what: str) -> None:
    if lost.any():
        warn(f"Patient {examples(cohort.patients[lost])} has {what}, and gets no prediction.")
