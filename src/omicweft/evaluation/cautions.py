"""What a verdict adds, so that a good score is not taken for more than it is."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from .metrics import mean_metrics, title
from .within import Strata

if TYPE_CHECKING:
    from .evaluate import Evaluation

SHORTFALL = 0.05
"""How far coverage may lie below its promise before that is worth saying."""
WORSE = 1.25
"""A loss this many times that of knowing nothing has failed, however few the patients."""


def of_strata(evaluation: Evaluation, alarming: bool) -> Iterator[str]:
    """The first model's scores within columns: those that cast doubt on it, or the others."""
    first, metric = next(iter(evaluation.held_out)), evaluation.design.scored.outcome.rank_metric
    for strata, draws in evaluation.within_draws.items():
        values, name = draws[first], strata.column
        low, high = evaluation.bootstrap.interval(metric, values)
        beats = evaluation.beats_chance(first)
        lost = beats and not low > 0.5 and strata.role != "group"
        if (lost or strata.role == "serious") != alarming or (strata.role == "note" and not lost):
            continue
        if np.isnan(values[0]):
            yield (
                f"No level of {name!r} holds patients of different outcomes, so there is no score "
                f"within its levels to give: the model may predict {name!r} alone."
            )
            continue
        score = (
            f"{_within(strata)}, the {title(metric)} is {values[0]:.2f} ({low:.2f} to {high:.2f})"
        )
        doubt = f", not clearly above chance: the model may predict {name!r} alone"
        yield f"{score}{doubt if lost else ''}."


def _within(strata: Strata) -> str:
    kind = {"group": "groups", "batch": "batches"}.get(strata.role, "levels")
    return f"Compared within the {kind} of {strata.column!r}"


def of_calibration(evaluation: Evaluation) -> Iterator[str]:
    """Whether the first model's probabilities, sets or intervals fail in the scored patients."""
    first, design = next(iter(evaluation.held_out)), evaluation.design
    draws, bootstrap, truth = evaluation.draws[first], evaluation.bootstrap, design.scored.outcome
    failures = []
    if "coverage" in draws:
        covered, promised = draws["coverage"][0], evaluation.coverage
        high = bootstrap.interval("coverage", draws["coverage"], 0.98)[1]
        if high < promised and covered < promised - SHORTFALL:
            kind = "sets" if truth.has_classes else "intervals"
            failures.append(
                f"the {promised:.0%} prediction {kind} hold the truth for {covered:.0%}"
            )
    loss, known = bootstrap.key_metrics.loss, design.training.outcome
    uninformed = [known.uninformed(repeat) for repeat in evaluation.held_out[first][:1]]
    base = mean_metrics(uninformed, truth, bootstrap.weights, None)[loss]
    _, low, *_ = bootstrap.difference(loss, draws[loss], base)
    ratio = draws[loss][0] / max(base[0], 1e-12)
    if ratio > 1.05 and (low > 0 or ratio > WORSE):
        failures.append(
            f"its {title(loss)} is {draws[loss][0]:.3g}, where ignoring the data gives "
            f"{base[0]:.3g}"
        )
    if failures:
        what = "values" if truth.key_metrics.headline == "r2" else "probabilities"
        yield (
            f"The predicted {what} fail in these patients: {', and '.join(failures)}. Do not rely "
            "on them, even if the patients are ranked well."
        )
