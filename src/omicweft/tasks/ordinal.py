"""Classes with an order, such as grades.

The learners score each class apart. Keeping only the trend of those scores over the grades gives
the adjacent-categories model, in which neighbouring grades share their evidence.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from .base import Outcome
from .stacking import BIAS_SD, Stacking

_SCALES = (
    ("none", "very low", "low", "medium", "mid", "intermediate", "moderate", "high", "very high"),
    ("none", "absent", "minimal", "mild", "moderate", "severe", "very severe", "critical"),
    ("0", "i", "ii", "iii", "iv", "v", "vi"),
    tuple(map(str, range(21))),
)
_GRADED = re.compile(r"^(stage|grade|braak|score|g|t)[ _-]?")
_OFF_TREND = (0.0, 0.4)
"""How much may be kept of what does not follow the order."""
_CURVATURE_SD = 3.0


def natural_order(labels: Sequence[object]) -> np.ndarray | None:
    """The positions of the labels from lowest to highest, if they read as grades."""
    if not isinstance(labels[0], str):
        return np.arange(len(labels))
    words = [_GRADED.sub("", str(label).casefold()) for label in labels]
    for scale in _SCALES:
        if len(set(words) & set(scale)) == len(labels):
            return np.argsort([scale.index(word) for word in words])
    return None


def in_order(
    stack: Callable[[Sequence[np.ndarray], Outcome], Stacking],
    scores: Sequence[np.ndarray],
    outcome: Outcome,
) -> Stacking:
    """`stack`, with as much of the classes' order as the held-out scores bear out.

    Numbers may be mere codes, so they count as ordered only if that fits better.
    """
    plain = stack(scores, outcome)
    if not outcome.order:
        return plain
    grades = np.linspace(-1, 1, len(outcome.classes))
    trend, every = np.outer(grades, grades) / (grades @ grades), np.eye(len(grades))
    fits = [_mixing(plain, every) if outcome.order == "given" else plain]
    for share in _OFF_TREND:
        mixing = trend + share * (every - trend)
        fitted = _mixing(stack([learner @ mixing for learner in scores], outcome), mixing)
        fits.append(_curved(fitted, scores, outcome, grades))
    # The curvature is one more parameter, which costs one unit.
    losses = [outcome.loss(fit.logits(scores))[0] + (at > 0) for at, fit in enumerate(fits)]
    return fits[int(np.argmin(losses))]


def as_ranges(sets: np.ndarray) -> np.ndarray:
    """Prediction sets, with every grade between their lowest and their highest."""
    return (sets.cumsum(axis=1) > 0) & (sets[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)


def _mixing(stacking: Stacking, mixing: np.ndarray) -> Stacking:
    return replace(
        stacking, mixing=mixing, omics=stacking.omics and _mixing(stacking.omics, mixing)
    )


def _curved(
    stacking: Stacking, scores: Sequence[np.ndarray], outcome: Outcome, grades: np.ndarray
) -> Stacking:
    """Under a steep trend the middle grades can win only if the intercepts favour them."""
    evidence = stacking.logits(scores) - stacking.bias
    shifts = np.vstack([_CURVATURE_SD * grades**2, BIAS_SD * np.eye(len(grades))])

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(point[0]) * evidence
        loss, residual = outcome.loss(scaled + outcome.prior + point[1:] @ shifts)
        gradient = np.append((residual * scaled).sum(), shifts @ residual.sum(axis=0))
        return loss + point @ point / 2, gradient + point

    options = {"ftol": 1e-14, "gtol": 1e-8}
    start = np.zeros(1 + len(shifts))
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
    slope = np.exp(best[0])
    return stacking.rescaled(slope, outcome.prior + best[1:] @ shifts - slope * stacking.bias)
