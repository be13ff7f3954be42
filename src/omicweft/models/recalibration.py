"""A fitted model's calibration, refitted to a new site's labelled patients."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from scipy.optimize import minimize

from ..errors import InputError, examples
from ..tasks import Outcome
from ..tasks.calibrators import Calibrator, HeldOut
from ..tasks.predictions import Predictions
from ..tasks.stacking import Stacking
from ..tasks.study import Study

if TYPE_CHECKING:
    from ._base import Model

FEWEST_LABELLED = 10
FOLDS = 5
# Standard deviations of the priors, which keep a few labels from undoing the training.
LOG_SLOPE_SD = 0.5
INTERCEPT_SD = 0.7


def recalibrate(model: Model, site: Study) -> tuple[Calibrator, dict[str, tuple[float, float]]]:
    """The new calibrator, and each key metric before and after, the latter cross-fitted."""
    _check(model, site.outcome)
    if site.units < 2:
        raise InputError("The labelled patients are all in one group: give at least two groups.")
    scores, trained = model.scores(site.cohort), model.fit_.calibrator
    if trained.time_points:  # the site's follow-up may not reach them all
        trained = replace(cast(Any, trained), horizons=cast(Any, site.outcome).horizons)
    folds = []
    for rest, fold in site.folds(FOLDS, 0):
        calibrator = trained
        if (others := site.take(rest)).outcome.varies:
            calibrator = _refitted(model, [each[rest] for each in scores], others)
        held_out = [each[fold] for each in scores]
        folds.append(model.predictions(site.cohort.take(fold), held_out, calibrator))
    weights = np.full((1, len(site)), 1 / len(site))
    before, after = (
        site.outcome.metrics(predictions, weights, None)
        for predictions in (
            model.predictions(site.cohort, scores, trained),
            Predictions.join(folds).reindex(site.cohort.patients),
        )
    )
    key = site.outcome.key_metrics
    names = dict.fromkeys([key.loss, key.headline, *key.shown])
    changes = {n: (float(before[n][0]), float(after[n][0])) for n in names if n in before}
    return _refitted(model, scores, site), changes


def _check(model: Model, outcome: Outcome) -> None:
    if unseen := outcome.classes[len(model.fit_.classes) :].tolist():
        raise InputError(
            f"The model cannot be recalibrated to the class {examples(unseen)}, which it never "
            "saw: spell it as in training, or leave those labels blank."
        )
    if len(outcome.known) < FEWEST_LABELLED or not outcome.varies:
        raise InputError(
            f"Recalibration needs {FEWEST_LABELLED} labelled patients whose outcomes differ, and "
            f"there are {outcome.summary() if len(outcome.known) else 'none'}: label more, or "
            "adapt without labels."
        )


def _refitted(model: Model, scores: Sequence[np.ndarray], site: Study) -> Calibrator:
    trained = model.fit_.calibrator

    def stack(evidence: Sequence[np.ndarray], outcome: Outcome) -> Stacking:
        return trained.stacking.rescaled(*_line(trained.stacking.logits(evidence), outcome))

    evidence = model.evidence(scores, trained.task)
    return trained.fit(HeldOut(evidence, site, stack, model.coverage, model.per_class))


def _line(logits: np.ndarray, outcome: Outcome) -> tuple[float, np.ndarray]:
    """The slope and intercepts that best correct these logits."""
    centre = logits.mean(axis=0)
    # Numbers are standardised by the site's own mean, which leaves no intercept to keep.
    start = centre if outcome.has_classes else np.zeros_like(centre)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(LOG_SLOPE_SD * point[0]) * (logits - centre)
        loss, residual = outcome.loss(scaled + start + INTERCEPT_SD * point[1:])
        gradient = [LOG_SLOPE_SD * (residual * scaled).sum(), *INTERCEPT_SD * residual.sum(axis=0)]
        return loss + point @ point / 2, gradient + point

    size = 1 + len(centre)
    point = minimize(objective, np.zeros(size), jac=True, bounds=[(-9, 9)] * size).x
    slope = float(np.exp(LOG_SLOPE_SD * point[0]))
    return slope, start + INTERCEPT_SD * point[1:] - slope * centre
